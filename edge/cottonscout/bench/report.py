"""A run of `bench`, and its JSON file."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from cottonscout.bench.device import Device
from cottonscout.bench.heat import Heat
from cottonscout.bench.timing import Timing
from cottonscout.errors import CottonscoutError
from cottonscout.versions import decode_versioned

FORMAT = 1
MAX_BYTES = 64 << 20


class BenchError(CottonscoutError):
    """A benchmark cannot be run, saved or read."""


@dataclass(frozen=True)
class Moment:
    """About a second of a run."""

    at_s: float
    p50_ms: float
    heat: Heat


@dataclass(frozen=True)
class Result(Timing):
    """One tier on one backend and thread count, in a process of its own."""

    tier: str
    backend: str
    runtime: str
    threads: int
    load_ms: float
    first_answer_ms: float
    peak_memory_mb: float
    heat: Heat
    """The highest temperature, and every cause of throttling that was seen."""
    budgets_met: dict[str, bool]
    timeline: tuple[Moment, ...]

    def __post_init__(self) -> None:
        if not 0 < self.p50_ms <= self.p90_ms <= self.p99_ms:
            raise ValueError("a result's percentiles must be positive and rising")


@dataclass(frozen=True)
class Report:
    name: str
    time: str
    device: Device
    model: str
    budgets_ms: dict[str, float]
    results: tuple[Result, ...]
    format: int = FORMAT

    def to_json(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


def load_report(path: Path) -> Report:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BenchError(f"{path} is over {MAX_BYTES >> 20} MB, so it is no saved run of `bench`")
        text = path.read_text(encoding="utf-8-sig")
        return decode_versioned(text, Report, str(path), FORMAT, BenchError)
    except OSError as error:
        raise BenchError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise BenchError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise BenchError(f"{path} is not a saved run of `bench`: {error}") from error
