"""Diagnoses a CSV's test photos with two installs of cottonscout, and compares their answers."""

import csv
import json
import subprocess
from pathlib import Path
from typing import Any

import click
import numpy as np

MIN_AGREEMENT = 0.97
"""Kernels round differently, which may tip a photo that is on the line between two classes."""


def diagnose(command: str, tier: str, photos: list[Path]) -> list[dict[str, Any]]:
    arguments = [command, "diagnose", "--json", "--no-log", "--tier", tier, "--threads", "1", *photos]
    lines = subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def agreement(tier: str, here: list[dict[str, Any]], there: list[dict[str, Any]]) -> float:
    pairs = list(zip(here, there, strict=True))
    ours, theirs = (np.array([list(one["probabilities"].values()) for one in side]) for side in (here, there))
    same_class = int(np.sum(ours.argmax(1) == theirs.argmax(1)))
    same_verdict = sum(one["verdict"] == other["verdict"] for one, other in pairs)
    opposed = sum(
        bool(one["label"] and other["label"]) and one["label"] != other["label"] for one, other in pairs
    )
    gaps = np.abs(ours - theirs).max(1)
    severities = [(one["severity_percent"], other["severity_percent"]) for one, other in pairs]
    severity_gap = max((abs(one - other) for one, other in severities if None not in (one, other)), default=0)
    print(
        f"{tier}: {len(pairs)} photos; same likeliest class {same_class}; same verdict {same_verdict}; "
        f"diagnosed as different classes {opposed}; probabilities differ by {np.median(gaps):.3f} (median) "
        f"to {gaps.max():.3f}; severities by up to {severity_gap:.1f} points",
        flush=True,
    )
    return 0.0 if opposed else same_class / len(pairs)


@click.command(help=__doc__)
@click.argument("labels", type=click.Path(exists=True, path_type=Path))
@click.argument("here")
@click.argument("there")
@click.option(
    "--careful", type=click.IntRange(1), default=20, help="Photos for the careful tier, evenly spread."
)
def main(labels: Path, here: str, there: str, careful: int) -> None:
    with labels.open(encoding="utf-8-sig", newline="") as stream:
        photos = [labels.parent / row["path"] for row in csv.DictReader(stream) if row["split"] == "test"]
    chosen = {"fast": photos, "careful": photos[:: max(1, len(photos) // careful)][:careful]}
    shares = [
        agreement(tier, diagnose(here, tier, some), diagnose(there, tier, some))
        for tier, some in chosen.items()
    ]
    if min(shares) < MIN_AGREEMENT:
        raise click.ClickException("the two installs disagree")


if __name__ == "__main__":
    main()
