"""Whether records will carry the right time and a position."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from cottonscout.doctor.finding import Finding
from cottonscout.position import Fix, clock_fix
from cottonscout.position.gpsd import Gpsd

CONNECT_S, FIX_S = 0.5, 3.0
MAX_DRIFT = timedelta(minutes=1)
EARLIEST = datetime(2026, 1, 1, tzinfo=timezone.utc)
"""No copy of this program is older."""

_SET_CLOCK = "Join a network for a minute, or run: sudo date -s 'YYYY-MM-DD HH:MM'"


def check_clock_and_gps(host: str, port: int) -> Iterator[Finding]:
    with Gpsd(host, port) as gpsd:
        start = time.monotonic()
        while port and not gpsd.fix().position:
            if time.monotonic() - start > (FIX_S if gpsd.connected else CONNECT_S):
                break
            time.sleep(0.02)
        fix, connected = gpsd.fix(), gpsd.connected
    yield judge_clock(clock_fix(), fix)
    if not port:
        yield Finding("gps", "ok", "not used")
    elif fix.position:
        error = fix.position.error_m
        yield Finding("gps", "ok", "has a fix" + (f", within {error:.0f} m" if error else ""))
    elif connected:
        remedy = "Check that the receiver is plugged in, and give it a few minutes under open sky."
        yield Finding("gps", "warning", "gpsd has no fix", remedy)
    else:
        remedy = (
            "For positions in the log, plug in a receiver and install gpsd. "
            "To go without, put `gpsd_port = 0` in settings.toml."
        )
        yield Finding("gps", "warning", f"no gpsd at {host}:{port}", remedy)


def judge_clock(clock: Fix, best: Fix) -> Finding:
    shown = f"{clock.time:%Y-%m-%d %H:%M %Z}"
    if best.time_source == "gps":
        if abs(best.time - clock.time) <= MAX_DRIFT:
            return Finding("clock", "ok", f"{shown}, as GPS has it")
        remedy = (
            f"Records take GPS time once there is a fix. To set the clock: sudo date -s '{best.time:%F %R}'"
        )
        return Finding("clock", "warning", f"{shown}, but GPS says {best.time:%F %R}", remedy)
    if clock.time < EARLIEST:
        return Finding("clock", "fault", f"{shown} is in the past", _SET_CLOCK)
    if clock.time_source == "unverified_clock":
        detail = f"{shown}, which no network or GPS has confirmed since the device started"
        return Finding("clock", "warning", detail, f"Is that right? If not: {_SET_CLOCK}")
    return Finding("clock", "ok", shown)
