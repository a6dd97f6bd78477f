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
INSERT INTO "hillclimb_journal" VALUES('df67a954',1,'{"hash":"63c8735d12a140c7c01bf06dadacacdc","type":"Opened","elapsed":0.0,"data":{"search":"df67a954","goal":"Raise the sum","instrument":"d24b96b846965dae","policy":"greedy","agents":["command"],"budget":{"attempts":4}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',2,'{"hash":"f45f97472ab303363b5dea79ace7c13c","type":"Measured","elapsed":0.015,"data":{"trials":[{"candidate":"c000","seed":299528722,"score":1.0,"seconds":0.0025794909997785}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',3,'{"hash":"d12d771492acaea6ba8ee97c285b06b0","type":"Measured","elapsed":0.021,"data":{"trials":[{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.002633150999827194},{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.0025227639998774976}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',4,'{"hash":"45b73612deeaef454197e6555be1e7c7","type":"Measured","elapsed":0.025,"data":{"trials":[{"candidate":"c000","seed":556829695,"score":1.0,"seconds":0.0025429520010220585}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',5,'{"hash":"c3208b76294fb591f6f7a87f6ec97974","type":"Measured","elapsed":0.027,"data":{"trials":[{"candidate":"c000","seed":1381995110,"score":1.0,"seconds":0.0025774170007935027}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',6,'{"hash":"ca348f578c630d39b9d634caf6785b3e","type":"Measured","elapsed":0.03,"data":{"trials":[{"candidate":"c000","seed":1870232412,"score":1.0,"seconds":0.0026270990001648897}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',7,'{"hash":"704d31c3792f413b163614e526a81941","type":"Measured","elapsed":0.034,"data":{"trials":[{"candidate":"c000","seed":2112855409,"score":1.0,"seconds":0.002795865999360103}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',8,'{"hash":"5d4f01bc19ad4c3da2c8b04b35297d5c","type":"Spent","elapsed":0.038,"data":{"runs":1}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',9,'{"hash":"f2fceaaf399999f99adf7ea3b7a2e1c6","type":"Calibrated","elapsed":0.041,"data":{"calibration":{"score":1.0,"deterministic":true,"seconds":0.002602258000479196,"rebuild":true,"notices":["The score ignores HILLCLIMB_SEED. If the measure draws random numbers from a seed of its own, a gain holds for that seed only."]},"standard":{"timeouts":{"guard":30.0,"measure":30.0,"check":30.0},"deterministic":true,"warms_up":false}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',10,'{"hash":"a5f91ac7b2b2d68039c999b5338d2b0e","type":"Proposed","elapsed":0.043,"data":{"candidate":{"id":"c001","parents":["c000"],"operator":"draft","lineage":"c001","agent":"command","origin":"draft","paid":true,"kind":"delete","persona":"a specialist in this field","reach":"careful"}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',11,'{"hash":"90bdf8005d216803c8ae8859d4a1e6fc","type":"Called","elapsed":0.047,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 1 helps","cost_usd":0.25},"candidate":"c001","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',12,'{"hash":"8a2348fb0523fe10bf10799f16450377","type":"Written","elapsed":0.047,"data":{"candidate":"c001","change":{"digest":"6ae01166f0b3aa8263544bcff238c9ca7cf70b62afcc5ade8ac6ad711c6b34d2","gist":"d1dfb130f5e4e8066357ec6a8922e676b0a29b55b72935c16d034d790c23e9e0","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 1 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',13,'{"hash":"09cc9b68b1040c4633daf5b1159badf8","type":"Measured","elapsed":0.054,"data":{"trials":[{"candidate":"c001","seed":501613255,"score":3.0,"seconds":0.0025771459986572154}]}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',14,'{"hash":"3d94ae3f7c4aa1537e1eda8e1d5fe074","type":"Settled","elapsed":0.054,"data":{"candidate":"c001","status":"scored","score":3.0,"decision":{"stage":"lead","candidate":"c001","against":"c000","reason":"leads","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',15,'{"hash":"79075c8004cbd4115a9fc887f284d335","type":"Measured","elapsed":0.058,"data":{"trials":[{"candidate":"c001","seed":1945354457,"score":3.0,"seconds":0.0026120219990843907}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',16,'{"hash":"a6a54a57d762ed195c2b7f5e2c6df78f","type":"Decided","elapsed":0.058,"data":{"decision":{"stage":"gate","candidate":"c001","against":"c000","reason":"kept","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',17,'{"hash":"dc9386085eab51b40f686c1f15c8732b","type":"Proposed","elapsed":0.059,"data":{"candidate":{"id":"c002","parents":["c000"],"operator":"draft","lineage":"c002","agent":"command","origin":"draft","paid":true,"kind":"knob","persona":"a specialist in this field","reach":"steady"}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',18,'{"hash":"61b0e4ea8f73b0f98aa1270d3e14ee4c","type":"Called","elapsed":0.063,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 2 helps","cost_usd":0.25},"candidate":"c002","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',19,'{"hash":"395df5e8b2707c7065f50bd5abe6377e","type":"Written","elapsed":0.063,"data":{"candidate":"c002","change":{"digest":"a0855e0e503f68e17d66d7cf7e5eb006b4e08e4ec8a3bfe1bad1d1b0209f6ab7","gist":"c6eccc6b3ceb54a40f48d738f8232d1da5cde911cc7d06b11e50bddba064bf1c","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 2 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',20,'{"hash":"1c1a30135b70155786aa950607106b3f","type":"Settled","elapsed":0.067,"data":{"candidate":"c002","status":"buggy","reason":"`guard` exited with status 1\nsrc/a:broken"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',21,'{"hash":"e1d83c9316ef881bfe74ad8069c6b963","type":"Proposed","elapsed":0.068,"data":{"candidate":{"id":"c003","parents":["c002"],"operator":"debug","lineage":"c002","agent":"command","origin":"debug","paid":true}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',22,'{"hash":"2691be93654d43d8474c38190b573491","type":"Called","elapsed":0.072,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 3 helps","cost_usd":0.25},"candidate":"c003","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',23,'{"hash":"d1c0e31c46115cf5009eb0cb5c56b39a","type":"Written","elapsed":0.072,"data":{"candidate":"c003","change":{"digest":"dd79eefff55243b738b746c77ba7a2dd7a588ac36b1cce282a5d08c741dafd2b","gist":"3cc196249c5405490a91aec1c9e2d7539f6eb956017373d5e67447ca1c3d6e5a","paths":["elsewhere","src/a"],"added":2,"removed":1},"hypothesis":"change 3 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',24,'{"hash":"d20bd04eb5fdd6c6a93acef2c6d4a2ab","type":"Settled","elapsed":0.072,"data":{"candidate":"c003","status":"rejected","reason":"The change adds elsewhere, which is outside the scope (src/**)."}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',25,'{"hash":"47f358f526ecdd5d91e7de0e8633dbf5","type":"Proposed","elapsed":0.073,"data":{"candidate":{"id":"c004","parents":["c001"],"operator":"improve","lineage":"c001","agent":"command","origin":"improve","paid":true,"kind":"structure","persona":"a specialist in this field","reach":"bold"}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',26,'{"hash":"fc3b8e5a6a189001dcd9ca6c171d0b56","type":"Called","elapsed":0.077,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 4 helps","cost_usd":0.25},"candidate":"c004","seconds":0.002}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',27,'{"hash":"c97ea58803aed59db47e16c11b977619","type":"Written","elapsed":0.077,"data":{"candidate":"c004","change":{"digest":"f4160970cdbd336d671e2eb8471307635142dedfe77f2e324b5b9b68e6b1cf1b","gist":"f9f13657cb0611757410fc41d5f181446796e2d814860dedac5c32662a06e940","paths":["src/a","src/b"],"added":2,"removed":1},"hypothesis":"change 4 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',28,'{"hash":"4bd60beb43a07986ef5ddb231c513353","type":"Measured","elapsed":0.084,"data":{"trials":[{"candidate":"c004","seed":79418135,"score":7.0,"seconds":0.002715695000006235}]}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',29,'{"hash":"9d67417d557ad0b17d31be8f111e55e7","type":"Settled","elapsed":0.084,"data":{"candidate":"c004","status":"scored","score":7.0,"decision":{"stage":"lead","candidate":"c004","against":"c001","reason":"leads","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',30,'{"hash":"7f5d7650a38c2d852b287f6574815513","type":"Measured","elapsed":0.089,"data":{"trials":[{"candidate":"c004","seed":1710844105,"score":7.0,"seconds":0.002711388000534498}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',31,'{"hash":"d7adce9485fa7f5cec3f609bb8c6f522","type":"Decided","elapsed":0.089,"data":{"decision":{"stage":"gate","candidate":"c004","against":"c001","reason":"kept","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',32,'{"hash":"e84917d2fceb296f7327a8ba48a14187","type":"Measured","elapsed":0.097,"data":{"trials":[{"candidate":"c004","seed":480276064,"score":7.0,"seconds":0.0027101050000055693}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',33,'{"hash":"79b02ea233b7c65223653bb7f8f800f4","type":"Measured","elapsed":0.1,"data":{"trials":[{"candidate":"c004","seed":1717583003,"score":7.0,"seconds":0.002696510000532726}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',34,'{"hash":"6792964812551ab985a079b10f93b8fc","type":"Measured","elapsed":0.104,"data":{"trials":[{"candidate":"c004","seed":702066036,"score":7.0,"seconds":0.002861097998902551}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',35,'{"hash":"52085139ee1797068f83360c4e654651","type":"Measured","elapsed":0.107,"data":{"trials":[{"candidate":"c004","seed":1334004455,"score":7.0,"seconds":0.0025803819989960175}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',36,'{"hash":"a66a724ddc2ed6bc7cc03d0b16e5e342","type":"Measured","elapsed":0.11,"data":{"trials":[{"candidate":"c004","seed":110009293,"score":7.0,"seconds":0.0025442049991397653}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',37,'{"hash":"7163c940729f48f6c65c69e26caf6c36","type":"Measured","elapsed":0.113,"data":{"trials":[{"candidate":"c004","seed":1983552979,"score":7.0,"seconds":0.0025564970001141774}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',38,'{"hash":"0f971f44787d74aa289bb366d5a4451a","type":"Measured","elapsed":0.116,"data":{"trials":[{"candidate":"c004","seed":1263531661,"score":7.0,"seconds":0.0025916020003933227}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',39,'{"hash":"e97a4aeeea07810aef5c2705244cb478","type":"Measured","elapsed":0.119,"data":{"trials":[{"candidate":"c004","seed":1188476769,"score":7.0,"seconds":0.0026036660001409473}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',40,'{"hash":"7e644a04c29bab3a5598f82522973fa6","type":"Measured","elapsed":0.122,"data":{"trials":[{"candidate":"c004","seed":1327501398,"score":7.0,"seconds":0.002540687999498914}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',41,'{"hash":"fc235d8aa4d6867d17474a27a8e3b238","type":"Closed","elapsed":0.122,"data":{"closing":{"decision":{"stage":"closing","candidate":"c004","against":"c000","reason":"kept","detail":"It scores 7 against 1: better by 6.","gain":{"estimate":6.0,"low":6.0,"high":6.0},"score":7.0,"against_score":1.0},"method":"repeated runs, all alike"}}}');
INSERT INTO "hillclimb_journal" VALUES('df67a954',42,'{"hash":"78532f6f753c190fb901d2c4df53a0f0","type":"Ended","elapsed":0.123,"data":{"reason":"attempts"}}');
CREATE TABLE hillclimb_runs (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_runs" VALUES('a8edeab8','{"id": "a8edeab8", "created": 1798913085.448006, "command": "run", "format": 1}');
CREATE TABLE hillclimb_searches (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_searches" VALUES('df67a954','{"key": "df67a954", "run_id": "a8edeab8", "problem_key": "bc9c13af1e266a13", "created": 1798913085.467419, "goal": "Raise the sum", "root": "/tmp/hillclimb-sample/project", "instrument": "d24b96b846965dae", "label": "", "settings": {"root": "/tmp/hillclimb-sample/project", "goal": "Raise the sum", "scope": ["src/**"], "time": null, "measure": "cat src/* | awk ''{total += $1} END {print total}''", "run": null, "direction": "max", "guard": "! grep -r broken src", "setup": null, "pattern": null, "metric": "score", "target": null, "deterministic": null, "timeout": null, "memory": null, "share": [], "cache": [], "context": [], "private": [], "env": [], "network": false, "cases": null, "checks": [], "per_case": false, "case_parallel": 4, "screen": false, "optimize": null, "hold": {}, "references": {}, "prompts": null, "council": null, "extra_files": {}, "search": {"policy": "greedy", "agents": ["command"], "routes": {}, "parallel": 1, "measure_parallel": null, "seed": 0, "executor": "threads", "merge": true, "approve": false, "review": false}, "policy": {}, "agent": {"timeout": 1800.0, "effort": null, "command": "\ncase $HILLCLIMB_SEED in\n    1) echo 3 > src/a ;;\n    2) echo broken > src/a ;;\n    3) echo 9 > elsewhere ;;\n    *) echo 3 > src/a; echo 4 > src/b ;;\nesac\necho \"Hypothesis: change $HILLCLIMB_SEED helps\"\necho ''{\"cost_usd\": 0.25}''\n", "reports_cost": false, "env": [], "prices": {}}, "judge": {"agents": [], "timeout": 300.0, "command": null}, "budget": {"attempts": 4, "time": null, "cost": null, "measure_runs": null, "test_reads": null, "patience": null}, "keep": {"alpha": 0.05, "min_gain": 0.0, "certify": "bundle", "simpler": null, "spot_check": null}, "store": {"backend": "sqlite", "url": null}, "sandbox": "off"}, "in_process": [], "format": 1}');
CREATE TABLE hillclimb_statuses (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_statuses" VALUES('df67a954','{"state": "finished", "heartbeat": 1798913085.5925233, "host": "sample", "pid": 1, "records": 42, "summary": {"search": "df67a954", "state": "finished", "stop_reason": "attempts", "verdict": "improved", "baseline": {"score": 1.0}, "best": {"id": "c004", "score": 7.0}, "gain": {"estimate": 6.0, "low": 6.0, "high": 6.0}, "attempts": 4, "measure_runs": 21, "test_reads": 0, "cost_usd": 1.0, "patch": "/tmp/hillclimb-sample/data/searches/df67a954/best.patch", "message": "", "parked_on": null, "deterministic": true, "council": null, "goal": "Raise the sum", "metric": "score", "direction": "max", "timed": false, "leader": {"id": "c004", "score": 7.0}, "awaits_gate": false, "stepwise": true, "has_cases": false, "closed": true, "method": "repeated runs, all alike", "optimistic": false, "holdout_reads": 0, "spot_checked": false, "known_cost_usd": 1.0, "faults": 0, "seconds": 0.1, "sandbox": "off"}}');
CREATE INDEX ix_hillclimb_commands_key ON hillclimb_commands ("key");
COMMIT;
