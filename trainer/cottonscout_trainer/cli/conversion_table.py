"""What `convert` made, as people read it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cottonscout.backends import first_file
from cottonscout.bundle import Bundle

if TYPE_CHECKING:
    from cottonscout_converters.checked import Trial

_ROW = "{:<8} {:<9} {:>8} {:>8} {:>8} {:>11} {:>9}  {}"


def conversion_table(bundle: Bundle, target: str, trials: Sequence["Trial"]) -> str:
    lines = [
        _ROW.format("Tier", "Precision", "Size", "Accuracy", "In float", "Same answer", "Latency", "File")
    ]
    for trial in trials:
        running = first_file(bundle.manifest.tiers[trial.tier], target)
        outcome = "runs" if running and running.precision == trial.precision else "written"
        lines.append(
            _ROW.format(
                trial.tier,
                trial.precision,
                _cell("{:.1f} MB", trial.megabytes),
                *(
                    _cell("{:.1%}", share)
                    for share in (trial.accuracy, trial.float_accuracy, trial.agreement)
                ),
                _cell("{:.1f} ms", trial.latency_ms),
                f"refused: {'; '.join(trial.faults)}" if trial.faults else outcome,
            )
        )
    lines.append("")
    if all(trial.agreement is None for trial in trials):
        lines.append("Only a Mac can score these packages. It checks one each time that it loads it.")
    else:
        if all(trial.accuracy is None for trial in trials):
            lines.append("With no labelled photos (--data), the files were compared on drawn leaves.")
        lines.append("Latency is the network alone, on this machine" + ", one thread." * (target == "tflite"))
    return "\n".join([*lines, f"The bundle is in {bundle.folder}"])


def _cell(layout: str, value: float | None) -> str:
    return "-" if value is None else layout.format(value)
