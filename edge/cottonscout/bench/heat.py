"""The device's temperature and throttling, where it tells them."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HOT_CELSIUS = 80.0
"""A Raspberry Pi starts to slow itself here."""

# The low bits of `vcgencmd get_throttled`, which say what is happening now.
_PI_FLAGS = ("undervoltage", "frequency capped", "throttled", "soft temperature limit")
# Other zones are radios, batteries or, on a Jetson, a power chip that always reads 100 degrees.
_PROCESSOR_ZONES = ("cpu", "soc", "x86_pkg", "tj")


@dataclass(frozen=True)
class Heat:
    celsius: float | None = None
    throttling: tuple[str, ...] | None = None
    """Why the device is slowing itself now: empty when it is not, None when it does not tell."""

    @property
    def hot(self) -> bool:
        return self.celsius is not None and self.celsius >= HOT_CELSIUS

    @classmethod
    def worst(cls, readings: Sequence["Heat"]) -> "Heat":
        told = [reading.throttling for reading in readings if reading.throttling is not None]
        return cls(
            max((reading.celsius for reading in readings if reading.celsius is not None), default=None),
            tuple(dict.fromkeys(cause for causes in told for cause in causes)) if told else None,
        )

    def __str__(self) -> str:
        parts = [] if self.celsius is None else [f"{self.celsius:.0f} °C"]
        if self.throttling is not None:
            parts += self.throttling or ["not throttled"]
        return ", ".join(parts) or "not reported"


def read_heat(thermal: Path = Path("/sys/class/thermal")) -> Heat:
    """On a Pi this runs a program, so call it about once a second at most."""
    readings = [celsius for zone in thermal.glob("thermal_zone*") if (celsius := _celsius(zone)) is not None]
    return Heat(max(readings, default=None), _pi_throttling())


def _celsius(zone: Path) -> float | None:
    try:
        if (zone / "type").read_text().lower().startswith(_PROCESSOR_ZONES):
            return int((zone / "temp").read_bytes()) / 1000
    except (OSError, ValueError, TypeError):  # A zone that is powered down cannot be read.
        pass
    return None


def _pi_throttling() -> tuple[str, ...] | None:
    try:
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, timeout=2, check=True)
        bits = int(answer.stdout.partition(b"=")[2], 16)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return tuple(flag for bit, flag in enumerate(_PI_FLAGS) if bits >> bit & 1)
