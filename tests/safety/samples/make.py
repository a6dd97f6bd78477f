"""Makes the sample searches of the present format. Those of earlier formats stay as they are.

python -m tests.safety.samples.make
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from attrs import evolve

import hillclimb
from hillclimb.model.records import FORMAT_VERSION
from hillclimb.stores.sqlite import FILE_NAME
from tests.support.toys import toy

# Records hold paths, so they are made in a place that tells nothing of the machine.
PLACE = Path("/tmp/hillclimb-sample")
AGENT = """
case $HILLCLIMB_SEED in
    1) echo 3 > src/a ;;
    2) echo broken > src/a ;;
    3) echo 9 > elsewhere ;;
    *) echo 3 > src/a; echo 4 > src/b ;;
esac
echo "Hypothesis: change $HILLCLIMB_SEED helps"
echo '{"cost_usd": 0.25}'
"""


def make(store: str, target: Path) -> None:
    data = PLACE / "data"
    os.environ.update(HOME=str(PLACE), HILLCLIMB_DIR=str(data))
    project = toy(PLACE / "project", guard="! grep -r broken src", **{"agent.command": AGENT})
    options = {"budget": hillclimb.Budget(attempts=4), "sandbox": "off", "seed": 0}
    result = hillclimb.run(project, agent="command", policy="greedy", store=store, **options)
    result.store.write_status(result.id, evolve(result.store.read_status(result.id), host="sample", pid=1))
    result.store.close()
    if store == "sqlite":
        with closing(sqlite3.connect(data / FILE_NAME)) as database:
            (data / "database.sql").write_text("\n".join(database.iterdump()) + "\n")
    shutil.rmtree(target, ignore_errors=True)
    # The logs of git name the host.
    shutil.copytree(data, target, ignore=shutil.ignore_patterns(f"{FILE_NAME}*", "logs"))


if __name__ == "__main__":
    for name in ("files", "sqlite"):
        PLACE.mkdir()
        try:
            make(name, Path(__file__).parent / f"format-{FORMAT_VERSION}" / name)
        finally:
            shutil.rmtree(PLACE)
