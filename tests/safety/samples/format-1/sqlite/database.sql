BEGIN TRANSACTION;
CREATE TABLE hillclimb_commands (
	id INTEGER NOT NULL, 
	token TEXT, 
	"key" TEXT, 
	name TEXT, 
	body TEXT, 
	taken_by TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (token)
);
CREATE TABLE hillclimb_format (
	version INTEGER
);
INSERT INTO "hillclimb_format" VALUES(1);
CREATE TABLE hillclimb_journal (
	"key" TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	line TEXT NOT NULL, 
	PRIMARY KEY ("key", number)
);
INSERT INTO "hillclimb_journal" VALUES('e90471be',1,'{"hash":"9090effe44197dc0e3b1db4ef0802057","type":"Opened","elapsed":0.0,"data":{"search":"e90471be","goal":"Raise the sum","instrument":"d24b96b846965dae","policy":"greedy","agents":["command"],"budget":{"attempts":4}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',2,'{"hash":"824731e5c8234e2dccb4515dd2a3b9be","type":"Measured","elapsed":0.014,"data":{"trials":[{"candidate":"c000","seed":299528722,"score":1.0,"seconds":0.0022927739992155693}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',3,'{"hash":"6783b8ec56ee35451d6f9d7540c6eaaa","type":"Measured","elapsed":0.02,"data":{"trials":[{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.0022014520000084303},{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.002259820999825024}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',4,'{"hash":"071fc769e418f3cfdfd7ffb82d8cd65c","type":"Measured","elapsed":0.023,"data":{"trials":[{"candidate":"c000","seed":556829695,"score":1.0,"seconds":0.002198447000409942}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',5,'{"hash":"e2646954251fd19ff0b9671ff80e5e33","type":"Measured","elapsed":0.025,"data":{"trials":[{"candidate":"c000","seed":1381995110,"score":1.0,"seconds":0.0021834489998582285}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',6,'{"hash":"d1db56e2ae5cfca88773dd90ee8dad5b","type":"Measured","elapsed":0.028,"data":{"trials":[{"candidate":"c000","seed":1870232412,"score":1.0,"seconds":0.002273267000418855}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',7,'{"hash":"7548270084bfa0bad85ac1b7a443c560","type":"Measured","elapsed":0.032,"data":{"trials":[{"candidate":"c000","seed":2112855409,"score":1.0,"seconds":0.0024556280004617292}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',8,'{"hash":"2b6dbd80b51cb8d4a7ed95e19b67a45c","type":"Spent","elapsed":0.035,"data":{"runs":1}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',9,'{"hash":"30ddf2d0c4ddb40a8d1a527807319510","type":"Calibrated","elapsed":0.038,"data":{"calibration":{"score":1.0,"deterministic":true,"seconds":0.002230636499916727,"guard_seconds":0.001980028000616585,"rebuild":true,"notices":["The score ignores HILLCLIMB_SEED. If the measure draws random numbers from a seed of its own, a gain holds for that seed only."]},"standard":{"timeouts":{"guard":30.0,"measure":30.0,"check":30.0},"warms_up":false,"guard_seconds":0.001980028000616585,"deterministic":true}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',10,'{"hash":"fc92b7969294d102a339c65d451b0dc0","type":"Proposed","elapsed":0.039,"data":{"candidate":{"id":"c001","parents":["c000"],"operator":"draft","lineage":"c001","agent":"command","origin":"draft","paid":true,"kind":"delete","persona":"a specialist in this field","reach":"careful"}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',11,'{"hash":"1a107329b35cf4e8e0c3a1bcc4691c52","type":"Called","elapsed":0.045,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 1 helps","cost_usd":0.25},"candidate":"c001","seconds":0.003}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',12,'{"hash":"abd101974e781dcd657ac9c938cdacc1","type":"Written","elapsed":0.045,"data":{"candidate":"c001","change":{"digest":"6ae01166f0b3aa8263544bcff238c9ca7cf70b62afcc5ade8ac6ad711c6b34d2","gist":"d1dfb130f5e4e8066357ec6a8922e676b0a29b55b72935c16d034d790c23e9e0","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 1 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',13,'{"hash":"67aaac5f87a68826cbd3767f4b6c5dde","type":"Measured","elapsed":0.051,"data":{"trials":[{"candidate":"c001","seed":501613255,"score":3.0,"seconds":0.0022752909990231274}]}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',14,'{"hash":"030c14e4552621cb3b4030954329efdd","type":"Settled","elapsed":0.051,"data":{"candidate":"c001","status":"scored","score":3.0,"decision":{"stage":"lead","candidate":"c001","against":"c000","reason":"leads","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',15,'{"hash":"c753d04ba28b9d40c61af81ab74c38da","type":"Measured","elapsed":0.054,"data":{"trials":[{"candidate":"c001","seed":1945354457,"score":3.0,"seconds":0.00221600899931218}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',16,'{"hash":"b3ecf88ce38b0c105c9f0bc33e1be9c0","type":"Decided","elapsed":0.054,"data":{"decision":{"stage":"gate","candidate":"c001","against":"c000","reason":"kept","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',17,'{"hash":"c96323b9c4104dae22bf8782cb2060ae","type":"Proposed","elapsed":0.055,"data":{"candidate":{"id":"c002","parents":["c000"],"operator":"draft","lineage":"c002","agent":"command","origin":"draft","paid":true,"kind":"knob","persona":"a specialist in this field","reach":"steady"}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',18,'{"hash":"5539fc15d0751f349272b9bfc00332d3","type":"Called","elapsed":0.059,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 2 helps","cost_usd":0.25},"candidate":"c002","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',19,'{"hash":"fcc76e6d6f507f4293765ba1b095e7b0","type":"Written","elapsed":0.059,"data":{"candidate":"c002","change":{"digest":"a0855e0e503f68e17d66d7cf7e5eb006b4e08e4ec8a3bfe1bad1d1b0209f6ab7","gist":"c6eccc6b3ceb54a40f48d738f8232d1da5cde911cc7d06b11e50bddba064bf1c","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 2 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',20,'{"hash":"ebc41e89e1077f51e518b61a0d1451b0","type":"Settled","elapsed":0.063,"data":{"candidate":"c002","status":"buggy","reason":"`guard` exited with status 1\nsrc/a:broken"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',21,'{"hash":"3243de79ea4480e75ee6aac9d87d8b84","type":"Proposed","elapsed":0.064,"data":{"candidate":{"id":"c003","parents":["c002"],"operator":"debug","lineage":"c002","agent":"command","origin":"debug","paid":true}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',22,'{"hash":"4568b30814ebc4ba8e244f797bf73f9e","type":"Called","elapsed":0.068,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 3 helps","cost_usd":0.25},"candidate":"c003","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',23,'{"hash":"923e35ddd752c2950fe5f20fdee7a53a","type":"Written","elapsed":0.068,"data":{"candidate":"c003","change":{"digest":"dd79eefff55243b738b746c77ba7a2dd7a588ac36b1cce282a5d08c741dafd2b","gist":"3cc196249c5405490a91aec1c9e2d7539f6eb956017373d5e67447ca1c3d6e5a","paths":["elsewhere","src/a"],"added":2,"removed":1},"hypothesis":"change 3 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',24,'{"hash":"1589f0e4e003571fd5fd78493d0845b8","type":"Settled","elapsed":0.069,"data":{"candidate":"c003","status":"rejected","reason":"The change adds elsewhere, which is outside the scope (src/**)."}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',25,'{"hash":"f6e834f1af3e55a1ba83582a2dc74f2e","type":"Proposed","elapsed":0.069,"data":{"candidate":{"id":"c004","parents":["c001"],"operator":"improve","lineage":"c001","agent":"command","origin":"improve","paid":true,"kind":"structure","persona":"a specialist in this field","reach":"bold"}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',26,'{"hash":"fe0342ecfe40b300fbb5f771d67260e1","type":"Called","elapsed":0.073,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 4 helps","cost_usd":0.25},"candidate":"c004","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',27,'{"hash":"94d7b448c608ef90e126bcf3499f3795","type":"Written","elapsed":0.073,"data":{"candidate":"c004","change":{"digest":"f4160970cdbd336d671e2eb8471307635142dedfe77f2e324b5b9b68e6b1cf1b","gist":"f9f13657cb0611757410fc41d5f181446796e2d814860dedac5c32662a06e940","paths":["src/a","src/b"],"added":2,"removed":1},"hypothesis":"change 4 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',28,'{"hash":"cdfb82d14def0ab59e85a4aa2ad99130","type":"Measured","elapsed":0.081,"data":{"trials":[{"candidate":"c004","seed":79418135,"score":7.0,"seconds":0.002243662000182667}]}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',29,'{"hash":"296186353285716871fa41f5585d0cf2","type":"Settled","elapsed":0.081,"data":{"candidate":"c004","status":"scored","score":7.0,"decision":{"stage":"lead","candidate":"c004","against":"c001","reason":"leads","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',30,'{"hash":"692f3c195ba576340c2d28b846e4da0a","type":"Measured","elapsed":0.084,"data":{"trials":[{"candidate":"c004","seed":1710844105,"score":7.0,"seconds":0.002253290000226116}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',31,'{"hash":"44fbb449df8ab24cf4fc9a5da990c401","type":"Decided","elapsed":0.084,"data":{"decision":{"stage":"gate","candidate":"c004","against":"c001","reason":"kept","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',32,'{"hash":"5596b8a16675f4c40abfcd76f08f34f4","type":"Measured","elapsed":0.093,"data":{"trials":[{"candidate":"c004","seed":480276064,"score":7.0,"seconds":0.0026789160001499113}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',33,'{"hash":"75da0730a21fbbbc17be94374a1b7474","type":"Measured","elapsed":0.096,"data":{"trials":[{"candidate":"c004","seed":1717583003,"score":7.0,"seconds":0.0024874880000425037}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',34,'{"hash":"b08af28b49bbf2ef7f5c1d59a6906e51","type":"Measured","elapsed":0.098,"data":{"trials":[{"candidate":"c004","seed":702066036,"score":7.0,"seconds":0.002305357998920954}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',35,'{"hash":"d75480a65319e6ab54099387ea198a25","type":"Measured","elapsed":0.101,"data":{"trials":[{"candidate":"c004","seed":1334004455,"score":7.0,"seconds":0.0022655129996564938}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',36,'{"hash":"f09f80b8047e361b8902fddae1a2ddcf","type":"Measured","elapsed":0.104,"data":{"trials":[{"candidate":"c004","seed":110009293,"score":7.0,"seconds":0.0022866729996167123}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',37,'{"hash":"9f48b59ad38b51ab7f2021a4197c7e8f","type":"Measured","elapsed":0.107,"data":{"trials":[{"candidate":"c004","seed":1983552979,"score":7.0,"seconds":0.0023311149998335168}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',38,'{"hash":"73a491359d320c20511ca6934b342225","type":"Measured","elapsed":0.109,"data":{"trials":[{"candidate":"c004","seed":1263531661,"score":7.0,"seconds":0.0022135760009405203}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',39,'{"hash":"4b6123c8a3af6e86a8ba6fb2d9e4ea94","type":"Measured","elapsed":0.112,"data":{"trials":[{"candidate":"c004","seed":1188476769,"score":7.0,"seconds":0.002284768001118209}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',40,'{"hash":"f9d940de0a4185df51276ff4f1e99776","type":"Measured","elapsed":0.115,"data":{"trials":[{"candidate":"c004","seed":1327501398,"score":7.0,"seconds":0.002497386998584261}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',41,'{"hash":"b1de0eca10ccf035d5af5ccd3a725cff","type":"Closed","elapsed":0.115,"data":{"closing":{"decision":{"stage":"closing","candidate":"c004","against":"c000","reason":"kept","detail":"It scores 7 against 1: better by 6.","gain":{"estimate":6.0,"low":6.0,"high":6.0},"score":7.0,"against_score":1.0},"method":"repeated runs, all alike"}}}');
INSERT INTO "hillclimb_journal" VALUES('e90471be',42,'{"hash":"e0325fff0b9daa43ac2377cd57a2414f","type":"Ended","elapsed":0.117,"data":{"reason":"attempts"}}');
CREATE TABLE hillclimb_runs (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_runs" VALUES('b8d468af','{"id": "b8d468af", "created": 1798920412.085657, "command": "run", "format": 1}');
CREATE TABLE hillclimb_searches (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_searches" VALUES('e90471be','{"key": "e90471be", "run_id": "b8d468af", "problem_key": "bc9c13af1e266a13", "created": 1798920412.1042585, "goal": "Raise the sum", "root": "/tmp/hillclimb-sample/project", "instrument": "d24b96b846965dae", "label": "", "settings": {"root": "/tmp/hillclimb-sample/project", "goal": "Raise the sum", "scope": ["src/**"], "time": null, "measure": "cat src/* | awk ''{total += $1} END {print total}''", "run": null, "direction": "max", "guard": "! grep -r broken src", "setup": null, "pattern": null, "metric": "score", "target": null, "deterministic": null, "timeout": null, "memory": null, "share": [], "cache": [], "context": [], "private": [], "env": [], "network": false, "shared_memory": false, "cases": null, "checks": [], "per_case": false, "case_parallel": 4, "screen": false, "optimize": null, "hold": {}, "references": {}, "prompts": null, "council": null, "extra_files": {}, "search": {"policy": "greedy", "agents": ["command"], "routes": {}, "parallel": 1, "measure_parallel": null, "seed": 0, "executor": "threads", "merge": true, "approve": false, "review": false}, "policy": {}, "agent": {"timeout": 1800.0, "effort": null, "command": "\ncase $HILLCLIMB_SEED in\n    1) echo 3 > src/a ;;\n    2) echo broken > src/a ;;\n    3) echo 9 > elsewhere ;;\n    *) echo 3 > src/a; echo 4 > src/b ;;\nesac\necho \"Hypothesis: change $HILLCLIMB_SEED helps\"\necho ''{\"cost_usd\": 0.25}''\n", "reports_cost": false, "env": [], "prices": {}}, "judge": {"agents": [], "timeout": 300.0, "command": null}, "budget": {"attempts": 4, "time": null, "cost": null, "measure_runs": null, "test_reads": null, "patience": null}, "keep": {"alpha": 0.05, "min_gain": 0.0, "certify": "bundle", "simpler": null, "spot_check": null}, "store": {"backend": "sqlite", "url": null}, "sandbox": "off"}, "in_process": [], "format": 1}');
CREATE TABLE hillclimb_statuses (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_statuses" VALUES('e90471be','{"state": "finished", "heartbeat": 1798920412.2231264, "host": "sample", "pid": 1, "records": 42, "summary": {"search": "e90471be", "state": "finished", "stop_reason": "attempts", "verdict": "improved", "baseline": {"score": 1.0}, "best": {"id": "c004", "score": 7.0}, "gain": {"estimate": 6.0, "low": 6.0, "high": 6.0}, "attempts": 4, "measure_runs": 21, "test_reads": 0, "cost_usd": 1.0, "patch": "/tmp/hillclimb-sample/data/searches/e90471be/best.patch", "message": "", "parked_on": null, "deterministic": true, "council": null, "goal": "Raise the sum", "metric": "score", "direction": "max", "timed": false, "leader": {"id": "c004", "score": 7.0}, "awaits_gate": false, "stepwise": true, "has_cases": false, "closed": true, "method": "repeated runs, all alike", "optimistic": false, "holdout_reads": 0, "spot_checked": false, "known_cost_usd": 1.0, "faults": 0, "seconds": 0.1, "sandbox": "off"}}');
CREATE INDEX ix_hillclimb_commands_key ON hillclimb_commands ("key");
COMMIT;
