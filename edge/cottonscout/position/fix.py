"""A time with its source, and a position if one is known."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

TimeSource = Literal["gps", "photo", "clock", "unverified_clock"]
YEARS = range(1900, 2200)

_BOARD = Path("/proc/device-tree/model")
_SET_BY_NETWORK = Path("/run/systemd/timesync/synchronized")


class Position(Struct, frozen=True, omit_defaults=True):
    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]
    source: Literal["gps", "photo"]
    error_m: Annotated[float, Meta(ge=0)] | None = None


@dataclass(frozen=True)
class Fix:
    time: datetime
    time_source: TimeSource
    position: Position | None = None


def clock_fix() -> Fix:
    # A Pi or a Jetson usually has no clock battery, and wakes at whatever time it last knew.
    doubtful = _BOARD.exists() and not _SET_BY_NETWORK.exists()
    return Fix(datetime.now().astimezone(), "unverified_clock" if doubtful else "clock")
