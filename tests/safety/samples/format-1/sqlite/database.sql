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
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',1,'{"hash":"bac9f140a5845a0d9c2aa7750331005c","type":"Opened","elapsed":0.0,"data":{"search":"f464c5bc","goal":"Raise the sum","instrument":"d24b96b846965dae","policy":"greedy","agents":["command"],"budget":{"attempts":4}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',2,'{"hash":"4885b70a1159b3b259554696671ebc39","type":"Measured","elapsed":0.016,"data":{"trials":[{"candidate":"c000","seed":299528722,"score":1.0,"seconds":0.002717759000006481}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',3,'{"hash":"b4c7a4168dadd110d18e67fa9cd92863","type":"Measured","elapsed":0.022,"data":{"trials":[{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.0025730279994604643},{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.002480574999935925}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',4,'{"hash":"fae862b4d5a7530e79e3e39479e85cf8","type":"Measured","elapsed":0.024,"data":{"trials":[{"candidate":"c000","seed":556829695,"score":1.0,"seconds":0.002495463000741438}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',5,'{"hash":"6c0f122dc2d941d31f208752631bb52c","type":"Measured","elapsed":0.027,"data":{"trials":[{"candidate":"c000","seed":1381995110,"score":1.0,"seconds":0.002504810998289031}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',6,'{"hash":"423c4e2f5df02a09cf7221ef51670406","type":"Measured","elapsed":0.03,"data":{"trials":[{"candidate":"c000","seed":1870232412,"score":1.0,"seconds":0.0025196280003001448}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',7,'{"hash":"92e7cb5d96005913597028303daa95b6","type":"Measured","elapsed":0.034,"data":{"trials":[{"candidate":"c000","seed":2112855409,"score":1.0,"seconds":0.0029385229991021333}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',8,'{"hash":"887d56525a6028ba600b087aded3fe57","type":"Spent","elapsed":0.038,"data":{"runs":1}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',9,'{"hash":"f0b0919c5c2dcbed7dc2100f8532a951","type":"Calibrated","elapsed":0.042,"data":{"calibration":{"score":1.0,"deterministic":true,"seconds":0.002512219499294588,"rebuild":true,"notices":["The score ignores HILLCLIMB_SEED. If the measure draws random numbers from a seed of its own, a gain holds for that seed only."]},"standard":{"timeouts":{"guard":30.0,"measure":30.0,"check":30.0},"deterministic":true,"warms_up":false}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',10,'{"hash":"e6094207416b88d5a5762ae19ba162fc","type":"Proposed","elapsed":0.043,"data":{"candidate":{"id":"c001","parents":["c000"],"operator":"draft","lineage":"c001","agent":"command","origin":"draft","paid":true,"kind":"delete","persona":"a specialist in this field","reach":"careful"}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',11,'{"hash":"7dd006a95f0159952044f22f2f60a1ea","type":"Called","elapsed":0.049,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 1 helps","cost_usd":0.25},"candidate":"c001","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',12,'{"hash":"b55b2867865b8d46e3a5a4e2f9d2b482","type":"Written","elapsed":0.049,"data":{"candidate":"c001","change":{"digest":"6ae01166f0b3aa8263544bcff238c9ca7cf70b62afcc5ade8ac6ad711c6b34d2","gist":"d1dfb130f5e4e8066357ec6a8922e676b0a29b55b72935c16d034d790c23e9e0","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 1 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',13,'{"hash":"d3a7a660139fec73a4b8752b9241895a","type":"Measured","elapsed":0.056,"data":{"trials":[{"candidate":"c001","seed":501613255,"score":3.0,"seconds":0.0025668470007076394}]}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',14,'{"hash":"5b7fca381ece9640c1a24bb9ab33dbbc","type":"Settled","elapsed":0.056,"data":{"candidate":"c001","status":"scored","score":3.0,"decision":{"stage":"lead","candidate":"c001","against":"c000","reason":"leads","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',15,'{"hash":"e669c74b020c9ad26a5a8f7cc4c96a3a","type":"Measured","elapsed":0.059,"data":{"trials":[{"candidate":"c001","seed":1945354457,"score":3.0,"seconds":0.0025485220012342324}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',16,'{"hash":"503fd471e21aeb01270243a1481dca26","type":"Decided","elapsed":0.06,"data":{"decision":{"stage":"gate","candidate":"c001","against":"c000","reason":"kept","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',17,'{"hash":"fd283635fe372149891aab9f758507c8","type":"Proposed","elapsed":0.06,"data":{"candidate":{"id":"c002","parents":["c000"],"operator":"draft","lineage":"c002","agent":"command","origin":"draft","paid":true,"kind":"knob","persona":"a specialist in this field","reach":"steady"}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',18,'{"hash":"a5ecf5c811d27a1ce13c637c24276792","type":"Called","elapsed":0.064,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 2 helps","cost_usd":0.25},"candidate":"c002","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',19,'{"hash":"17078be2f533d088ee7bab5adc59626b","type":"Written","elapsed":0.064,"data":{"candidate":"c002","change":{"digest":"a0855e0e503f68e17d66d7cf7e5eb006b4e08e4ec8a3bfe1bad1d1b0209f6ab7","gist":"c6eccc6b3ceb54a40f48d738f8232d1da5cde911cc7d06b11e50bddba064bf1c","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 2 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',20,'{"hash":"cc6a66310af08b305a407453b70ac69f","type":"Settled","elapsed":0.068,"data":{"candidate":"c002","status":"buggy","reason":"`guard` exited with status 1\nsrc/a:broken"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',21,'{"hash":"cd8583537b3aa6573590028608e7d320","type":"Proposed","elapsed":0.069,"data":{"candidate":{"id":"c003","parents":["c002"],"operator":"debug","lineage":"c002","agent":"command","origin":"debug","paid":true}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',22,'{"hash":"21ec17446d3eb31c20a9290bab85fa34","type":"Called","elapsed":0.073,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 3 helps","cost_usd":0.25},"candidate":"c003","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',23,'{"hash":"dad823b70dac393a0029c7c4c95885e8","type":"Written","elapsed":0.073,"data":{"candidate":"c003","change":{"digest":"dd79eefff55243b738b746c77ba7a2dd7a588ac36b1cce282a5d08c741dafd2b","gist":"3cc196249c5405490a91aec1c9e2d7539f6eb956017373d5e67447ca1c3d6e5a","paths":["elsewhere","src/a"],"added":2,"removed":1},"hypothesis":"change 3 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',24,'{"hash":"55e23f0e9fcca95cd8d3d45086132825","type":"Settled","elapsed":0.074,"data":{"candidate":"c003","status":"rejected","reason":"The change adds elsewhere, which is outside the scope (src/**)."}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',25,'{"hash":"89d83ae02b4a21670653e51d0ee188f2","type":"Proposed","elapsed":0.074,"data":{"candidate":{"id":"c004","parents":["c001"],"operator":"improve","lineage":"c001","agent":"command","origin":"improve","paid":true,"kind":"structure","persona":"a specialist in this field","reach":"bold"}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',26,'{"hash":"7b1150b4ba0ef6ce2497f036a226d96b","type":"Called","elapsed":0.078,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 4 helps","cost_usd":0.25},"candidate":"c004","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',27,'{"hash":"41d490ebc775c134904004b807c5672a","type":"Written","elapsed":0.078,"data":{"candidate":"c004","change":{"digest":"f4160970cdbd336d671e2eb8471307635142dedfe77f2e324b5b9b68e6b1cf1b","gist":"f9f13657cb0611757410fc41d5f181446796e2d814860dedac5c32662a06e940","paths":["src/a","src/b"],"added":2,"removed":1},"hypothesis":"change 4 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',28,'{"hash":"30cf34ff8fa42f41af453e3ec14f500f","type":"Measured","elapsed":0.086,"data":{"trials":[{"candidate":"c004","seed":79418135,"score":7.0,"seconds":0.002584981000836706}]}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',29,'{"hash":"a1138e69907466ae1de00b84e1c564de","type":"Settled","elapsed":0.086,"data":{"candidate":"c004","status":"scored","score":7.0,"decision":{"stage":"lead","candidate":"c004","against":"c001","reason":"leads","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',30,'{"hash":"b28e09c35f08f475fd35e1602edb56e8","type":"Measured","elapsed":0.09,"data":{"trials":[{"candidate":"c004","seed":1710844105,"score":7.0,"seconds":0.0025511679996270686}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',31,'{"hash":"ef99445982425acd0b39bdb7cc052628","type":"Decided","elapsed":0.09,"data":{"decision":{"stage":"gate","candidate":"c004","against":"c001","reason":"kept","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',32,'{"hash":"82072a5ea1f06728ddaa3d74aec0841d","type":"Measured","elapsed":0.098,"data":{"trials":[{"candidate":"c004","seed":480276064,"score":7.0,"seconds":0.0028040409997629467}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',33,'{"hash":"4c9180adbebb40de08b58291429ae58e","type":"Measured","elapsed":0.101,"data":{"trials":[{"candidate":"c004","seed":1717583003,"score":7.0,"seconds":0.002784043001156533}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',34,'{"hash":"5bfd33b4ddfd7cfc155016cd58bfff71","type":"Measured","elapsed":0.105,"data":{"trials":[{"candidate":"c004","seed":702066036,"score":7.0,"seconds":0.0025479109990556026}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',35,'{"hash":"3e7f319afcd4d26b301ddd0587ab153c","type":"Measured","elapsed":0.108,"data":{"trials":[{"candidate":"c004","seed":1334004455,"score":7.0,"seconds":0.002592314000139595}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',36,'{"hash":"daaf5afecbddb57e78dfad5883605c48","type":"Measured","elapsed":0.111,"data":{"trials":[{"candidate":"c004","seed":110009293,"score":7.0,"seconds":0.0025478010011283914}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',37,'{"hash":"ec4bf546a3b7759727ec8cdba5c24bb1","type":"Measured","elapsed":0.114,"data":{"trials":[{"candidate":"c004","seed":1983552979,"score":7.0,"seconds":0.0025027669998962665}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',38,'{"hash":"3dfb06b95fbfacbb4f27bea7034da3aa","type":"Measured","elapsed":0.117,"data":{"trials":[{"candidate":"c004","seed":1263531661,"score":7.0,"seconds":0.0025864239996735705}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',39,'{"hash":"31dc7a19517e7c051a2953a0d7552810","type":"Measured","elapsed":0.12,"data":{"trials":[{"candidate":"c004","seed":1188476769,"score":7.0,"seconds":0.002638862000821973}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',40,'{"hash":"876863e1e958a35d397d2872498e6a6b","type":"Measured","elapsed":0.123,"data":{"trials":[{"candidate":"c004","seed":1327501398,"score":7.0,"seconds":0.0025333640005555935}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',41,'{"hash":"1ac11864610de8b3c38761f6828245a0","type":"Closed","elapsed":0.123,"data":{"closing":{"decision":{"stage":"closing","candidate":"c004","against":"c000","reason":"kept","detail":"It scores 7 against 1: better by 6.","gain":{"estimate":6.0,"low":6.0,"high":6.0},"score":7.0,"against_score":1.0},"method":"repeated runs, all alike"}}}');
INSERT INTO "hillclimb_journal" VALUES('f464c5bc',42,'{"hash":"c1c84772ebb723d9f17c14f872a550b1","type":"Ended","elapsed":0.126,"data":{"reason":"attempts"}}');
CREATE TABLE hillclimb_runs (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_runs" VALUES('a71aa5ea','{"id": "a71aa5ea", "created": 1798918298.2338173, "command": "run", "format": 1}');
CREATE TABLE hillclimb_searches (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_searches" VALUES('f464c5bc','{"key": "f464c5bc", "run_id": "a71aa5ea", "problem_key": "bc9c13af1e266a13", "created": 1798918298.2536805, "goal": "Raise the sum", "root": "/tmp/hillclimb-sample/project", "instrument": "d24b96b846965dae", "label": "", "settings": {"root": "/tmp/hillclimb-sample/project", "goal": "Raise the sum", "scope": ["src/**"], "time": null, "measure": "cat src/* | awk ''{total += $1} END {print total}''", "run": null, "direction": "max", "guard": "! grep -r broken src", "setup": null, "pattern": null, "metric": "score", "target": null, "deterministic": null, "timeout": null, "memory": null, "share": [], "cache": [], "context": [], "private": [], "env": [], "network": false, "cases": null, "checks": [], "per_case": false, "case_parallel": 4, "screen": false, "optimize": null, "hold": {}, "references": {}, "prompts": null, "council": null, "extra_files": {}, "search": {"policy": "greedy", "agents": ["command"], "routes": {}, "parallel": 1, "measure_parallel": null, "seed": 0, "executor": "threads", "merge": true, "approve": false, "review": false}, "policy": {}, "agent": {"timeout": 1800.0, "effort": null, "command": "\ncase $HILLCLIMB_SEED in\n    1) echo 3 > src/a ;;\n    2) echo broken > src/a ;;\n    3) echo 9 > elsewhere ;;\n    *) echo 3 > src/a; echo 4 > src/b ;;\nesac\necho \"Hypothesis: change $HILLCLIMB_SEED helps\"\necho ''{\"cost_usd\": 0.25}''\n", "reports_cost": false, "env": [], "prices": {}}, "judge": {"agents": [], "timeout": 300.0, "command": null}, "budget": {"attempts": 4, "time": null, "cost": null, "measure_runs": null, "test_reads": null, "patience": null}, "keep": {"alpha": 0.05, "min_gain": 0.0, "certify": "bundle", "simpler": null, "spot_check": null}, "store": {"backend": "sqlite", "url": null}, "sandbox": "off"}, "in_process": [], "format": 1}');
CREATE TABLE hillclimb_statuses (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_statuses" VALUES('f464c5bc','{"state": "finished", "heartbeat": 1798918298.3816252, "host": "sample", "pid": 1, "records": 42, "summary": {"search": "f464c5bc", "state": "finished", "stop_reason": "attempts", "verdict": "improved", "baseline": {"score": 1.0}, "best": {"id": "c004", "score": 7.0}, "gain": {"estimate": 6.0, "low": 6.0, "high": 6.0}, "attempts": 4, "measure_runs": 21, "test_reads": 0, "cost_usd": 1.0, "patch": "/tmp/hillclimb-sample/data/searches/f464c5bc/best.patch", "message": "", "parked_on": null, "deterministic": true, "council": null, "goal": "Raise the sum", "metric": "score", "direction": "max", "timed": false, "leader": {"id": "c004", "score": 7.0}, "awaits_gate": false, "stepwise": true, "has_cases": false, "closed": true, "method": "repeated runs, all alike", "optimistic": false, "holdout_reads": 0, "spot_checked": false, "known_cost_usd": 1.0, "faults": 0, "seconds": 0.1, "sandbox": "off"}}');
CREATE INDEX ix_hillclimb_commands_key ON hillclimb_commands ("key");
COMMIT;
