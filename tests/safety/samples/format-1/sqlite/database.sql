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
INSERT INTO "hillclimb_journal" VALUES('a0e31750',1,'{"hash":"5eef2adfd1c868115b5d7b8b3c0ad018","type":"Opened","elapsed":0.0,"data":{"search":"a0e31750","goal":"Raise the sum","instrument":"d24b96b846965dae","policy":"greedy","agents":["command"],"budget":{"attempts":4}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',2,'{"hash":"d497cf298f912e0196384684d3c5c0d2","type":"Measured","elapsed":0.163,"data":{"trials":[{"candidate":"c000","seed":299528722,"score":1.0,"seconds":0.02753062499959924}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',3,'{"hash":"741500eafad996b5560902ff2cc677cd","type":"Measured","elapsed":0.215,"data":{"trials":[{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.016272041999400244},{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.019210815000406}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',4,'{"hash":"b6c4d7309842672bc2e9507a4e7db32d","type":"Measured","elapsed":0.23,"data":{"trials":[{"candidate":"c000","seed":556829695,"score":1.0,"seconds":0.014946379999855708}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',5,'{"hash":"8c3ae14a13f539525435c6110e1418c6","type":"Measured","elapsed":0.251,"data":{"trials":[{"candidate":"c000","seed":1381995110,"score":1.0,"seconds":0.020271110000066983}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',6,'{"hash":"f0215835a73f7bbe4824e5915801686a","type":"Measured","elapsed":0.288,"data":{"trials":[{"candidate":"c000","seed":1870232412,"score":1.0,"seconds":0.024693862999811245}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',7,'{"hash":"f6751b17850ad9f70c1f0320dc931e76","type":"Measured","elapsed":0.325,"data":{"trials":[{"candidate":"c000","seed":2112855409,"score":1.0,"seconds":0.01866213800076366}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',8,'{"hash":"7904e8c61dfbab5eb838f3e5665c3b31","type":"Spent","elapsed":0.352,"data":{"runs":1}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',9,'{"hash":"07cafeabf31bee3fbb7dc24ea22af5b7","type":"Calibrated","elapsed":0.367,"data":{"calibration":{"score":1.0,"deterministic":true,"seconds":0.01893647650058483,"rebuild":true,"notices":["The score ignores HILLCLIMB_SEED. If the measure draws random numbers from a seed of its own, a gain holds for that seed only."]},"standard":{"timeouts":{"check":30.0,"guard":30.0,"measure":30.0},"deterministic":true,"warms_up":false}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',10,'{"hash":"ed7b1c1087f2eebd179b92c5deb56e0c","type":"Proposed","elapsed":0.38,"data":{"candidate":{"id":"c001","parents":["c000"],"operator":"draft","lineage":"c001","agent":"command","origin":"draft","paid":true,"kind":"delete","persona":"a specialist in this field","reach":"careful"}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',11,'{"hash":"5a93af15d1c66f2a9e16c89fd6eb9fb2","type":"Called","elapsed":0.409,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 1 helps","cost_usd":0.25},"candidate":"c001","seconds":0.009}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',12,'{"hash":"1ec69bb48446d6f69eedf878496acba8","type":"Written","elapsed":0.409,"data":{"candidate":"c001","change":{"digest":"6ae01166f0b3aa8263544bcff238c9ca7cf70b62afcc5ade8ac6ad711c6b34d2","gist":"d1dfb130f5e4e8066357ec6a8922e676b0a29b55b72935c16d034d790c23e9e0","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 1 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',13,'{"hash":"f654e9ea7c9e63f2a8cffd44fafffefa","type":"Measured","elapsed":0.45,"data":{"trials":[{"candidate":"c001","seed":501613255,"score":3.0,"seconds":0.010329382999771042}]}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',14,'{"hash":"18cf0f1d9c68427f566d81da4c5b57f6","type":"Settled","elapsed":0.45,"data":{"candidate":"c001","status":"scored","score":3.0,"decision":{"stage":"lead","candidate":"c001","against":"c000","reason":"leads","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',15,'{"hash":"0e6c26f7eeb278d6ab3ae91d29effacd","type":"Measured","elapsed":0.474,"data":{"trials":[{"candidate":"c001","seed":1945354457,"score":3.0,"seconds":0.016220134999457514}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',16,'{"hash":"76a45c858f9dec4c21c6f23a1f260afb","type":"Decided","elapsed":0.474,"data":{"decision":{"stage":"gate","candidate":"c001","against":"c000","reason":"kept","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',17,'{"hash":"991e759a439981405dcb620dc4e4b93b","type":"Proposed","elapsed":0.487,"data":{"candidate":{"id":"c002","parents":["c000"],"operator":"draft","lineage":"c002","agent":"command","origin":"draft","paid":true,"kind":"knob","persona":"a specialist in this field","reach":"steady"}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',18,'{"hash":"e7873e7068f5286ca10f02fbf175f499","type":"Called","elapsed":0.536,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 2 helps","cost_usd":0.25},"candidate":"c002","seconds":0.017}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',19,'{"hash":"b1f39dd8d348418156889db67a97f62c","type":"Written","elapsed":0.536,"data":{"candidate":"c002","change":{"digest":"a0855e0e503f68e17d66d7cf7e5eb006b4e08e4ec8a3bfe1bad1d1b0209f6ab7","gist":"c6eccc6b3ceb54a40f48d738f8232d1da5cde911cc7d06b11e50bddba064bf1c","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 2 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',20,'{"hash":"e3b404cde791b5960845b1e40c47e9e5","type":"Settled","elapsed":0.555,"data":{"candidate":"c002","status":"buggy","reason":"`guard` exited with status 1\nsrc/a:broken"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',21,'{"hash":"702df3f32d9f576d63692f1c4432bb59","type":"Proposed","elapsed":0.571,"data":{"candidate":{"id":"c003","parents":["c002"],"operator":"debug","lineage":"c002","agent":"command","origin":"debug","paid":true}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',22,'{"hash":"bb2fafca4904edf29ca9cf52feb10a17","type":"Called","elapsed":0.596,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 3 helps","cost_usd":0.25},"candidate":"c003","seconds":0.014}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',23,'{"hash":"2bab975b79824874f7d85c472b40ce55","type":"Written","elapsed":0.596,"data":{"candidate":"c003","change":{"digest":"dd79eefff55243b738b746c77ba7a2dd7a588ac36b1cce282a5d08c741dafd2b","gist":"3cc196249c5405490a91aec1c9e2d7539f6eb956017373d5e67447ca1c3d6e5a","paths":["elsewhere","src/a"],"added":2,"removed":1},"hypothesis":"change 3 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',24,'{"hash":"a4f26ad2a66044c1a130b2fb80344f47","type":"Settled","elapsed":0.598,"data":{"candidate":"c003","status":"rejected","reason":"The change adds elsewhere, which is outside the scope (src/**)."}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',25,'{"hash":"86aa02092e61f96447b946aae251d141","type":"Proposed","elapsed":0.602,"data":{"candidate":{"id":"c004","parents":["c001"],"operator":"improve","lineage":"c001","agent":"command","origin":"improve","paid":true,"kind":"structure","persona":"a specialist in this field","reach":"bold"}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',26,'{"hash":"086aad035a31ac74d07f8ed87cb553cd","type":"Called","elapsed":0.616,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 4 helps","cost_usd":0.25},"candidate":"c004","seconds":0.007}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',27,'{"hash":"8791d795a754453a961dda061cd91672","type":"Written","elapsed":0.616,"data":{"candidate":"c004","change":{"digest":"f4160970cdbd336d671e2eb8471307635142dedfe77f2e324b5b9b68e6b1cf1b","gist":"f9f13657cb0611757410fc41d5f181446796e2d814860dedac5c32662a06e940","paths":["src/a","src/b"],"added":2,"removed":1},"hypothesis":"change 4 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',28,'{"hash":"8e81929a89bbd9d3752f92863583b376","type":"Measured","elapsed":0.673,"data":{"trials":[{"candidate":"c004","seed":79418135,"score":7.0,"seconds":0.02586284200060618}]}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',29,'{"hash":"8671fcecc727e8a595a9c203ae127367","type":"Settled","elapsed":0.674,"data":{"candidate":"c004","status":"scored","score":7.0,"decision":{"stage":"lead","candidate":"c004","against":"c001","reason":"leads","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',30,'{"hash":"087d90213a210ab8c9701189edfabeab","type":"Measured","elapsed":0.702,"data":{"trials":[{"candidate":"c004","seed":1710844105,"score":7.0,"seconds":0.01857441399988602}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',31,'{"hash":"a98259fbeb8eb8a024f54ecb26f89935","type":"Decided","elapsed":0.702,"data":{"decision":{"stage":"gate","candidate":"c004","against":"c001","reason":"kept","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',32,'{"hash":"40056fd601efdcd6f17817ec3483b26e","type":"Measured","elapsed":0.795,"data":{"trials":[{"candidate":"c004","seed":480276064,"score":7.0,"seconds":0.04463415499958501}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',33,'{"hash":"6c8a2f7d9899bf596878c2624740799b","type":"Measured","elapsed":0.852,"data":{"trials":[{"candidate":"c004","seed":1717583003,"score":7.0,"seconds":0.02964942299968243}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',34,'{"hash":"bcba3d0d9483f2dddffbf619f5693bfa","type":"Measured","elapsed":0.865,"data":{"trials":[{"candidate":"c004","seed":702066036,"score":7.0,"seconds":0.008186019999811833}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',35,'{"hash":"4fbf74f945497a9b8f27af9ccd649b0d","type":"Measured","elapsed":0.887,"data":{"trials":[{"candidate":"c004","seed":1334004455,"score":7.0,"seconds":0.020558509000693448}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',36,'{"hash":"cbcd10a730348bbf3b18b228e14de271","type":"Measured","elapsed":0.906,"data":{"trials":[{"candidate":"c004","seed":110009293,"score":7.0,"seconds":0.01386919200012926}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',37,'{"hash":"0a73e4e978227557835a1ec286bc995a","type":"Measured","elapsed":0.915,"data":{"trials":[{"candidate":"c004","seed":1983552979,"score":7.0,"seconds":0.00852017600027466}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',38,'{"hash":"aaeabe31cd54b0d3ee0f9e535ae3a67a","type":"Measured","elapsed":0.925,"data":{"trials":[{"candidate":"c004","seed":1263531661,"score":7.0,"seconds":0.009675287999925786}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',39,'{"hash":"856cf35f78e9ed8294a1b8986f5d9086","type":"Measured","elapsed":0.941,"data":{"trials":[{"candidate":"c004","seed":1188476769,"score":7.0,"seconds":0.014930147999621113}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',40,'{"hash":"2d0dea7699e8267ea5c576bace10c236","type":"Measured","elapsed":0.955,"data":{"trials":[{"candidate":"c004","seed":1327501398,"score":7.0,"seconds":0.013862809999409365}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',41,'{"hash":"67a7648558b3eef20f431cc033cd1f4c","type":"Closed","elapsed":0.955,"data":{"closing":{"decision":{"stage":"closing","candidate":"c004","against":"c000","reason":"kept","detail":"It scores 7 against 1: better by 6.","gain":{"estimate":6.0,"low":6.0,"high":6.0},"score":7.0,"against_score":1.0},"method":"repeated runs, all alike"}}}');
INSERT INTO "hillclimb_journal" VALUES('a0e31750',42,'{"hash":"27b16df826f0645d19a36102e2681a1c","type":"Ended","elapsed":0.957,"data":{"reason":"attempts"}}');
CREATE TABLE hillclimb_runs (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_runs" VALUES('d9697bb0','{"id": "d9697bb0", "created": 1798910351.2440639, "command": "run", "format": 1}');
CREATE TABLE hillclimb_searches (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_searches" VALUES('a0e31750','{"key": "a0e31750", "run_id": "d9697bb0", "problem_key": "bc9c13af1e266a13", "created": 1798910351.4100792, "goal": "Raise the sum", "root": "/tmp/hillclimb-sample/project", "instrument": "d24b96b846965dae", "label": "", "settings": {"root": "/tmp/hillclimb-sample/project", "goal": "Raise the sum", "scope": ["src/**"], "time": null, "measure": "cat src/* | awk ''{total += $1} END {print total}''", "run": null, "direction": "max", "guard": "! grep -r broken src", "setup": null, "pattern": null, "metric": "score", "target": null, "deterministic": null, "timeout": null, "memory": null, "share": [], "cache": [], "context": [], "private": [], "env": [], "network": false, "cases": null, "checks": [], "per_case": false, "case_parallel": 4, "screen": false, "optimize": null, "hold": {}, "references": {}, "prompts": null, "council": null, "extra_files": {}, "search": {"policy": "greedy", "agents": ["command"], "routes": {}, "parallel": 1, "measure_parallel": null, "seed": 0, "executor": "threads", "merge": true, "approve": false, "review": false}, "policy": {}, "agent": {"timeout": 1800.0, "effort": null, "command": "\ncase $HILLCLIMB_SEED in\n    1) echo 3 > src/a ;;\n    2) echo broken > src/a ;;\n    3) echo 9 > elsewhere ;;\n    *) echo 3 > src/a; echo 4 > src/b ;;\nesac\necho \"Hypothesis: change $HILLCLIMB_SEED helps\"\necho ''{\"cost_usd\": 0.25}''\n", "reports_cost": false, "env": [], "prices": {}}, "judge": {"agents": [], "timeout": 300.0, "command": null}, "budget": {"attempts": 4, "time": null, "cost": null, "measure_runs": null, "test_reads": null, "patience": null}, "keep": {"alpha": 0.05, "min_gain": 0.0, "certify": "bundle", "simpler": null, "spot_check": null}, "store": {"backend": "sqlite", "url": null}, "sandbox": "off"}, "in_process": [], "format": 1}');
CREATE TABLE hillclimb_statuses (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_statuses" VALUES('a0e31750','{"state": "finished", "heartbeat": 1798910352.3746505, "host": "sample", "pid": 1, "records": 42, "summary": {"search": "a0e31750", "state": "finished", "stop_reason": "attempts", "verdict": "improved", "baseline": {"score": 1.0}, "best": {"id": "c004", "score": 7.0}, "gain": {"estimate": 6.0, "low": 6.0, "high": 6.0}, "attempts": 4, "measure_runs": 21, "test_reads": 0, "cost_usd": 1.0, "patch": "/tmp/hillclimb-sample/data/searches/a0e31750/best.patch", "message": "", "parked_on": null, "deterministic": true, "council": null, "goal": "Raise the sum", "metric": "score", "direction": "max", "timed": false, "leader": {"id": "c004", "score": 7.0}, "closed": true, "method": "repeated runs, all alike", "optimistic": false, "holdout_reads": 0, "spot_checked": false, "known_cost_usd": 1.0, "faults": 0, "seconds": 1.0, "sandbox": "off"}}');
CREATE INDEX ix_hillclimb_commands_key ON hillclimb_commands ("key");
COMMIT;
