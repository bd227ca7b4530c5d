"""Times the log's commands, as whole processes, on a large log.

python benchmarks/logbook_scale.py build FOLDER [RECORDS]
python benchmarks/logbook_scale.py time FOLDER [NAME...]
"""

import random
import statistics
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

from race import whole_run

FIELDS, LEAVES_A_WALK = 50, 40
COMMANDS = {
    "history": "list --last 50",
    "summary": "summary",
    "figures": "summary --json",
    "field": "summary --field Field-7",
    "list": "list --json",
    "csv": "export --out OUT/log.csv",
    "geojson": "export --out OUT/log.geojson",
    "html": "export --out OUT/log.html",
    "archive": "export --out OUT/log.zip",
    "import": "import OUT/log.zip",
}
REPEATED = ("history", "summary", "figures", "field")


def build(folder, records="100000"):
    """Weekly walks of 50 fields, with small drawn photos and 11 classes."""
    from cottonscout.bundle import Bundle
    from cottonscout.diagnosis import Diagnosis
    from cottonscout.drawn import draw_leaf
    from cottonscout.logbook import Logbook
    from cottonscout.logbook.entries import capture_entry
    from cottonscout.manifest import ClassInfo, Manifest, ModelFile, Tier
    from cottonscout.position import Fix, Position

    chance, leaf = random.Random(0), draw_leaf(0, "ringed", 160, 120)
    mask = leaf.mask[::3, ::3].copy()
    classes = tuple(
        ClassInfo(f"made_up_class_{n}", healthy=n == 0, area_severity=n % 2 == 1) for n in range(11)
    )
    tiers = {"careful": Tier(224, (ModelFile("none", "tflite", "int8", ""),))}
    bundle = Bundle(Path(), Manifest(name="made-up", recipe="field", classes=classes, tiers=tiers))

    def entry(when):
        top = chance.choices(classes, [10 if info.healthy else 1 for info in classes])[0]
        shares = {
            info.name: chance.uniform(0.9, 1) if info is top else chance.uniform(0, 0.01) for info in classes
        }
        verdict = "unsure" if chance.random() < 0.1 else "diagnosed"
        severity = 0.0 if top.healthy else chance.uniform(0, 60) if top.area_severity else None
        severity = severity if verdict == "diagnosed" else None
        diagnosis = Diagnosis(verdict, shares, severity, "careful", bundle.id, 40.0, mask=mask)
        position = Position(chance.uniform(21, 21.002), chance.uniform(79, 79.002), "gps", 4.0)
        return capture_entry(diagnosis, leaf.photo, Fix(when, "gps", position))

    with Logbook(folder) as log:
        for walk in range(int(records) // LEAVES_A_WALK):
            start = datetime(2026, 1, 5, tzinfo=timezone.utc) + timedelta(weeks=walk / FIELDS)
            entries = [entry(start + timedelta(minutes=minute)) for minute in range(LEAVES_A_WALK)]
            log.add(entries, bundle, f"Field-{walk % FIELDS}")


def time_commands(folder, *names):
    with tempfile.TemporaryDirectory(dir=Path(folder).parent) as out:
        for name in names or COMMANDS:
            arguments = [word.replace("OUT", out) for word in COMMANDS[name].split()]
            runs = [
                whole_run(
                    [sys.executable, "-m", "cottonscout", "log", *arguments],
                    out if name == "import" else folder,
                )
                for _ in range(5 if name in REPEATED else 1)
            ]
            seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
            print(
                f"| `log {COMMANDS[name].replace('OUT/', '')}` | {seconds:.2f} s | {megabytes:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    {"build": build, "time": time_commands}[sys.argv[1]](*sys.argv[2:])
