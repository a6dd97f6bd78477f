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
INSERT INTO "hillclimb_journal" VALUES('b595d750',1,'{"hash":"c44f338ea670280cb2bd1d57f351f0cc","type":"Opened","elapsed":0.0,"data":{"search":"b595d750","goal":"Raise the sum","instrument":"d24b96b846965dae","policy":"greedy","agents":["command"],"budget":{"attempts":4}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',2,'{"hash":"642b343645524135441a1dce9328ece6","type":"Measured","elapsed":0.045,"data":{"trials":[{"candidate":"c000","seed":299528722,"score":1.0,"seconds":0.006712310000693833}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',3,'{"hash":"4105402159bf3d48f63a1262390452c4","type":"Measured","elapsed":0.066,"data":{"trials":[{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.00947576399994432},{"candidate":"c000","seed":1115442819,"score":1.0,"seconds":0.010653329999513517}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',4,'{"hash":"5ec67da399ec836a36801c522b918795","type":"Measured","elapsed":0.077,"data":{"trials":[{"candidate":"c000","seed":556829695,"score":1.0,"seconds":0.010712440999668615}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',5,'{"hash":"06a0eb6232bf968ebf838edbb585dd0c","type":"Measured","elapsed":0.088,"data":{"trials":[{"candidate":"c000","seed":1381995110,"score":1.0,"seconds":0.010542402000282891}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',6,'{"hash":"656c7648097d2241c10139c1ec46a4a4","type":"Measured","elapsed":0.1,"data":{"trials":[{"candidate":"c000","seed":1870232412,"score":1.0,"seconds":0.011534510000274167}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',7,'{"hash":"417ab34d57a0967eadfcff3ed0004951","type":"Measured","elapsed":0.115,"data":{"trials":[{"candidate":"c000","seed":2112855409,"score":1.0,"seconds":0.013359207000576134}],"purpose":"preflight"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',8,'{"hash":"a6c9f00940204448c43d862835a86922","type":"Calibrated","elapsed":0.133,"data":{"calibration":{"score":1.0,"deterministic":true,"seconds":0.010682885499591066,"rebuild":true,"notices":["The score ignores HILLCLIMB_SEED. If the measure draws random numbers from a seed of its own, a gain holds for that seed only."]},"standard":{"timeouts":{"check":30.0,"guard":30.0,"measure":30.0}}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',9,'{"hash":"4ac6da57646884be8048d6355dd04263","type":"Proposed","elapsed":0.141,"data":{"candidate":{"id":"c001","parents":["c000"],"operator":"draft","lineage":"c001","agent":"command","origin":"draft","paid":true,"kind":"delete","persona":"a specialist in this field","reach":"careful"}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',10,'{"hash":"57727ef6a1e4e88336af5bc43b943b31","type":"Called","elapsed":0.156,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 1 helps","cost_usd":0.25},"candidate":"c001","seconds":0.007}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',11,'{"hash":"01fd931af3b6044de576c32e62908f57","type":"Written","elapsed":0.156,"data":{"candidate":"c001","change":{"digest":"6ae01166f0b3aa8263544bcff238c9ca7cf70b62afcc5ade8ac6ad711c6b34d2","gist":"d1dfb130f5e4e8066357ec6a8922e676b0a29b55b72935c16d034d790c23e9e0","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 1 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',12,'{"hash":"4ca9e688e95848a53da53ae5afdd5fe1","type":"Measured","elapsed":0.184,"data":{"trials":[{"candidate":"c001","seed":501613255,"score":3.0,"seconds":0.011769880999963789}]}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',13,'{"hash":"ac82cadf0d5ffdc8bb7f23b8aee6fd04","type":"Settled","elapsed":0.184,"data":{"candidate":"c001","status":"scored","score":3.0,"decision":{"stage":"lead","candidate":"c001","against":"c000","reason":"leads","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',14,'{"hash":"9cd95b8343edaba5a682385092cc86a8","type":"Measured","elapsed":0.208,"data":{"trials":[{"candidate":"c001","seed":1945354457,"score":3.0,"seconds":0.017809220000344794}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',15,'{"hash":"87eae48618f5d34057420db9bbc7a1ad","type":"Decided","elapsed":0.208,"data":{"decision":{"stage":"gate","candidate":"c001","against":"c000","reason":"kept","detail":"It scores 3 against 1: better by 2.","gain":{"estimate":2.0,"low":2.0,"high":2.0},"score":3.0,"against_score":1.0}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',16,'{"hash":"9ed83a82346e22b697526405cef9d9a6","type":"Proposed","elapsed":0.21,"data":{"candidate":{"id":"c002","parents":["c000"],"operator":"draft","lineage":"c002","agent":"command","origin":"draft","paid":true,"kind":"knob","persona":"a specialist in this field","reach":"steady"}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',17,'{"hash":"9ef43c538ab1a42b1670cf979bf7c172","type":"Called","elapsed":0.219,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 2 helps","cost_usd":0.25},"candidate":"c002","seconds":0.005}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',18,'{"hash":"48379f0b9208465c2639a130b0f12d68","type":"Written","elapsed":0.219,"data":{"candidate":"c002","change":{"digest":"a0855e0e503f68e17d66d7cf7e5eb006b4e08e4ec8a3bfe1bad1d1b0209f6ab7","gist":"c6eccc6b3ceb54a40f48d738f8232d1da5cde911cc7d06b11e50bddba064bf1c","paths":["src/a"],"added":1,"removed":1},"hypothesis":"change 2 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',19,'{"hash":"fc5342ca6820d8fa92d97dc7d6fd278f","type":"Settled","elapsed":0.239,"data":{"candidate":"c002","status":"buggy","reason":"`guard` exited with status 1\nsrc/a:broken"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',20,'{"hash":"1c6cd25881f4c22479db056eeb9c31bc","type":"Proposed","elapsed":0.243,"data":{"candidate":{"id":"c003","parents":["c002"],"operator":"debug","lineage":"c002","agent":"command","origin":"debug","paid":true}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',21,'{"hash":"3bfb1e7b23780064066e33c99347c539","type":"Called","elapsed":0.251,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 3 helps","cost_usd":0.25},"candidate":"c003","seconds":0.003}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',22,'{"hash":"8ff4b80c522584faf43485996984c5b5","type":"Written","elapsed":0.251,"data":{"candidate":"c003","change":{"digest":"dd79eefff55243b738b746c77ba7a2dd7a588ac36b1cce282a5d08c741dafd2b","gist":"3cc196249c5405490a91aec1c9e2d7539f6eb956017373d5e67447ca1c3d6e5a","paths":["elsewhere","src/a"],"added":2,"removed":1},"hypothesis":"change 3 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',23,'{"hash":"4a0b08d4702a3eab44e13ed9a7ed781a","type":"Settled","elapsed":0.252,"data":{"candidate":"c003","status":"rejected","reason":"The change adds elsewhere, which is outside the scope (src/**)."}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',24,'{"hash":"ac0b67151ae2b0157888b453ca8b7050","type":"Proposed","elapsed":0.255,"data":{"candidate":{"id":"c004","parents":["c001"],"operator":"improve","lineage":"c001","agent":"command","origin":"improve","paid":true,"kind":"structure","persona":"a specialist in this field","reach":"bold"}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',25,'{"hash":"6543f746dca28b93442031bda3f4a654","type":"Called","elapsed":0.266,"data":{"agent":"command","result":{"ok":true,"summary":"Hypothesis: change 4 helps","cost_usd":0.25},"candidate":"c004","seconds":0.007}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',26,'{"hash":"67e0469f7c7abc808388a715ccf28f07","type":"Written","elapsed":0.266,"data":{"candidate":"c004","change":{"digest":"f4160970cdbd336d671e2eb8471307635142dedfe77f2e324b5b9b68e6b1cf1b","gist":"f9f13657cb0611757410fc41d5f181446796e2d814860dedac5c32662a06e940","paths":["src/a","src/b"],"added":2,"removed":1},"hypothesis":"change 4 helps"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',27,'{"hash":"f7e2c5989081a7bc046b93e8989080c2","type":"Measured","elapsed":0.293,"data":{"trials":[{"candidate":"c004","seed":79418135,"score":7.0,"seconds":0.008410299000388477}]}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',28,'{"hash":"0b839dc2bd6b879aa9c2571d29dac3d2","type":"Settled","elapsed":0.293,"data":{"candidate":"c004","status":"scored","score":7.0,"decision":{"stage":"lead","candidate":"c004","against":"c001","reason":"leads","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',29,'{"hash":"639c5b92e7eec58fc26b2703cf02e25d","type":"Measured","elapsed":0.312,"data":{"trials":[{"candidate":"c004","seed":1710844105,"score":7.0,"seconds":0.00946676799958368}],"purpose":"gate"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',30,'{"hash":"428083b1917b1b8234620f9c3b6782d8","type":"Decided","elapsed":0.312,"data":{"decision":{"stage":"gate","candidate":"c004","against":"c001","reason":"kept","detail":"It scores 7 against 3: better by 4.","gain":{"estimate":4.0,"low":4.0,"high":4.0},"score":7.0,"against_score":3.0}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',31,'{"hash":"0cce8a3e356df6c9656b7ea678fb2e2f","type":"Measured","elapsed":0.33,"data":{"trials":[{"candidate":"c004","seed":480276064,"score":7.0,"seconds":0.0039738820005368325}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',32,'{"hash":"b5f5e59d3565b49dd1648d24eb61c38d","type":"Measured","elapsed":0.338,"data":{"trials":[{"candidate":"c004","seed":1717583003,"score":7.0,"seconds":0.007233436000205984}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',33,'{"hash":"4717765476692e58533aa7f55dd0e416","type":"Measured","elapsed":0.344,"data":{"trials":[{"candidate":"c004","seed":702066036,"score":7.0,"seconds":0.004873224999755621}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',34,'{"hash":"d46e9a6aaeff0516bc71bb6141ace54d","type":"Measured","elapsed":0.35,"data":{"trials":[{"candidate":"c004","seed":1334004455,"score":7.0,"seconds":0.005631254999570956}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',35,'{"hash":"f01d5163d516fc12c12bb05c2979e397","type":"Measured","elapsed":0.355,"data":{"trials":[{"candidate":"c004","seed":110009293,"score":7.0,"seconds":0.003908229000444408}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',36,'{"hash":"26436ec44833e4bd6ac5921ea53fcf9d","type":"Measured","elapsed":0.373,"data":{"trials":[{"candidate":"c004","seed":1983552979,"score":7.0,"seconds":0.01796364999972866}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',37,'{"hash":"48bbd416fb9c6fad9db579ee2597d052","type":"Measured","elapsed":0.393,"data":{"trials":[{"candidate":"c004","seed":1263531661,"score":7.0,"seconds":0.018745314000625513}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',38,'{"hash":"f7b4dcd97c7f39bcbed3e41185d2cd9c","type":"Measured","elapsed":0.408,"data":{"trials":[{"candidate":"c004","seed":1188476769,"score":7.0,"seconds":0.014505854999697476}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',39,'{"hash":"146505c3c4ae2ee24af67f9c52dc6306","type":"Measured","elapsed":0.417,"data":{"trials":[{"candidate":"c004","seed":1327501398,"score":7.0,"seconds":0.007349794000219845}],"purpose":"closing"}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',40,'{"hash":"98422cfc4c8305e193a0a931bdb7437b","type":"Closed","elapsed":0.417,"data":{"closing":{"decision":{"stage":"closing","candidate":"c004","against":"c000","reason":"kept","detail":"It scores 7 against 1: better by 6.","gain":{"estimate":6.0,"low":6.0,"high":6.0},"score":7.0,"against_score":1.0},"method":"repeated runs, all alike"}}}');
INSERT INTO "hillclimb_journal" VALUES('b595d750',41,'{"hash":"094bf9bec89ae19c976682febd9b24be","type":"Ended","elapsed":0.421,"data":{"reason":"attempts"}}');
CREATE TABLE hillclimb_runs (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_runs" VALUES('b397da50','{"id": "b397da50", "created": 1798909448.0421596, "command": "run", "format": 1}');
CREATE TABLE hillclimb_searches (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_searches" VALUES('b595d750','{"key": "b595d750", "run_id": "b397da50", "problem_key": "bc9c13af1e266a13", "created": 1798909448.092525, "goal": "Raise the sum", "root": "/tmp/hillclimb-sample/project", "instrument": "d24b96b846965dae", "label": "", "settings": {"root": "/tmp/hillclimb-sample/project", "goal": "Raise the sum", "scope": ["src/**"], "time": null, "measure": "cat src/* | awk ''{total += $1} END {print total}''", "run": null, "direction": "max", "guard": "! grep -r broken src", "setup": null, "pattern": null, "metric": "score", "target": null, "deterministic": null, "timeout": null, "memory": null, "share": [], "cache": [], "context": [], "private": [], "env": [], "network": false, "cases": null, "checks": [], "per_case": false, "case_parallel": 4, "screen": false, "optimize": null, "hold": {}, "references": {}, "prompts": null, "council": null, "extra_files": {}, "search": {"policy": "greedy", "agents": ["command"], "routes": {}, "parallel": 1, "measure_parallel": null, "seed": 0, "executor": "threads", "merge": true, "approve": false, "review": false}, "policy": {}, "agent": {"timeout": 1800.0, "effort": null, "command": "\ncase $HILLCLIMB_SEED in\n    1) echo 3 > src/a ;;\n    2) echo broken > src/a ;;\n    3) echo 9 > elsewhere ;;\n    *) echo 3 > src/a; echo 4 > src/b ;;\nesac\necho \"Hypothesis: change $HILLCLIMB_SEED helps\"\necho ''{\"cost_usd\": 0.25}''\n", "reports_cost": false, "env": [], "prices": {}}, "judge": {"agents": [], "timeout": 300.0, "command": null}, "budget": {"attempts": 4, "time": null, "cost": null, "measure_runs": null, "test_reads": null, "patience": null}, "keep": {"alpha": 0.05, "min_gain": 0.0, "certify": "bundle", "simpler": null, "spot_check": null}, "store": {"backend": "sqlite", "url": null}, "sandbox": "off"}, "in_process": [], "format": 1}');
CREATE TABLE hillclimb_statuses (
	"key" TEXT NOT NULL, 
	body TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "hillclimb_statuses" VALUES('b595d750','{"state": "finished", "heartbeat": 1798909448.522078, "host": "sample", "pid": 1, "records": 41, "summary": {"search": "b595d750", "state": "finished", "stop_reason": "attempts", "verdict": "improved", "baseline": {"score": 1.0}, "best": {"id": "c004", "score": 7.0}, "gain": {"estimate": 6.0, "low": 6.0, "high": 6.0}, "attempts": 4, "measure_runs": 20, "test_reads": 0, "cost_usd": 1.0, "patch": "/tmp/hillclimb-sample/data/searches/b595d750/best.patch", "message": "", "parked_on": null, "deterministic": true, "council": null, "goal": "Raise the sum", "metric": "score", "direction": "max", "timed": false, "leader": {"id": "c004", "score": 7.0}, "closed": true, "method": "repeated runs, all alike", "optimistic": false, "holdout_reads": 0, "spot_checked": false, "known_cost_usd": 1.0, "faults": 0, "seconds": 0.4, "sandbox": "off"}}');
CREATE INDEX ix_hillclimb_commands_key ON hillclimb_commands ("key");
COMMIT;
