"""The live position and time, from gpsd."""

import socket
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from cottonscout.position.fix import YEARS, Fix, Position, clock_fix

MAX_AGE_S = 5.0
RETRY_S = 2.0
_MAX_LINE = 1 << 16
_DEAD_RECKONING = 5
# Unlike `time.monotonic`, these go on while a laptop sleeps.
_STEADY_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class _Report(Struct):
    kind: str = msgspec.field(name="class")
    mode: int = 0
    status: int = 0
    time: Annotated[datetime, Meta(tz=True)] | None = None
    lat: Annotated[float, Meta(ge=-90, le=90)] | None = None
    lon: Annotated[float, Meta(ge=-180, le=180)] | None = None
    eph: Annotated[float, Meta(ge=0)] | None = None


class _Heard(NamedTuple):
    at: float
    time: datetime
    position: Position | None


class Gpsd:
    """Follows gpsd in the background while it is entered, and keeps trying when gpsd is away."""

    def __init__(self, host: str, port: int, max_age_s: float = MAX_AGE_S) -> None:
        self._address = (host, port)
        self._max_age_s = max_age_s
        self._heard: _Heard | None = None
        self._link: socket.socket | None = None
        self._stop = threading.Event()

    def __enter__(self) -> "Gpsd":
        if self._address[1]:
            threading.Thread(target=self._follow, name="gpsd", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        if link := self._link:
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    @property
    def connected(self) -> bool:
        return self._link is not None

    def fix(self) -> Fix:
        """The present, at once. GPS time stays good after a fix is lost; the position does not."""
        heard = self._heard
        if heard is None:
            return clock_fix()
        age = time.clock_gettime(_STEADY_CLOCK) - heard.at
        now = (heard.time + timedelta(seconds=age)).astimezone()
        return Fix(now, "gps", heard.position if age <= self._max_age_s else None)

    def _follow(self) -> None:
        while not self._stop.is_set():
            with suppress(OSError, UnicodeError), socket.create_connection(self._address, RETRY_S) as link:
                link.settimeout(None)
                link.sendall(b'?WATCH={"enable":true,"json":true}\n')
                self._link = link
                with link.makefile("rb") as lines:
                    while not self._stop.is_set() and (line := lines.readline(_MAX_LINE)):
                        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                            self._hear(msgspec.json.decode(line, type=_Report))
            self._link = None
            self._stop.wait(RETRY_S)

    def _hear(self, report: _Report) -> None:
        last = self._heard
        if report.kind != "TPV":
            return
        if report.mode < 2 or report.status == _DEAD_RECKONING:
            self._heard = last._replace(position=None) if last else None
        elif report.time and report.time.year in YEARS and report.lat is not None and report.lon is not None:
            # A receiver that repeats its last fix, time and all, has learnt nothing new.
            at = last.at if last and last.time == report.time else time.clock_gettime(_STEADY_CLOCK)
            position = Position(round(report.lat, 7), round(report.lon, 7), "gps", report.eph)
            self._heard = _Heard(at, report.time, position)
