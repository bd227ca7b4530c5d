"""What the log stores. The same JSON goes into the database and into an archive."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from cottonscout.manifest import ClassInfo, Share
from cottonscout.position.fix import YEARS, Position, TimeSource

MAX_NAME = 200
MAX_NOTE = 10_000
SHORT_ID = 8

Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")]
Time = Annotated[datetime, Meta(tz=True)]
Percent = Annotated[float, Meta(ge=0, le=100)]
FieldName = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
Kind = Literal["sample", "spot_check"]


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the model said."""

    verdict: Literal["diagnosed", "unsure", "retake", "not_crop"]
    reason: str | None = None
    probabilities: Annotated[dict[str, Share], Meta(min_length=1)]
    severity_percent: Percent | None = None
    lesion_percent: Percent | None = None
    """The mask's lesion share whatever the verdict, which a correction may turn into a severity."""
    model: str
    tier: str
    latency_ms: float
    stages_ms: dict[str, float] = {}

    @property
    def label(self) -> str | None:
        return self.candidates(1)[0][0] if self.verdict == "diagnosed" else None

    @property
    def confidence(self) -> float:
        return max(self.probabilities.values())

    def candidates(self, count: int = 3) -> list[tuple[str, float]]:
        return sorted(self.probabilities.items(), key=lambda item: -item[1])[:count]


class Correction(Struct, frozen=True):
    """What a person said. With the model's own label, it is a confirmation."""

    label: Annotated[str, Meta(min_length=1)]
    severity_percent: Percent | None


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    EDITABLE: ClassVar = ("answer", "walk", "kind", "correction", "note", "deleted")

    id: Id
    time: Time
    time_source: TimeSource
    position: Position | None = None
    scout: str = ""
    source: str | None = None
    answer: Answer
    walk: Id | None = None
    field: str | None = None
    """Filled in from the walk when the record is read."""
    kind: Kind = "sample"
    correction: Correction | None = None
    note: Annotated[str, Meta(max_length=MAX_NOTE)] = ""
    deleted: bool = False
    edited: dict[str, int] = {}

    def __post_init__(self) -> None:
        _check_years(self.time)

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def label(self) -> str | None:
        """The class that counts: the person's, or else the model's if it was sure."""
        return self.correction.label if self.correction else self.answer.label

    @property
    def severity_percent(self) -> float | None:
        return (self.correction or self.answer).severity_percent

    @property
    def refused(self) -> bool:
        return self.correction is None and self.answer.verdict in ("retake", "not_crop")

    @property
    def review(self) -> Literal["confirmed", "corrected"] | None:
        if self.correction is None:
            return None
        return "confirmed" if self.correction.label == self.answer.label else "corrected"

    def to_dict(self) -> dict[str, Any]:
        """The object that `log list --json` prints. Keys shared with `diagnose --json` are the model's."""
        answer, position = self.answer, self.position
        return {
            "id": self.id,
            "time": self.time.isoformat(timespec="seconds"),
            "time_source": self.time_source,
            "field": self.field,
            "walk": self.walk,
            "scout": self.scout,
            "kind": self.kind,
            "condition": self.label,
            "condition_severity_percent": self.severity_percent,
            "correction": self.correction.label if self.correction else None,
            "verdict": answer.verdict,
            "label": answer.label,
            "reason": answer.reason,
            "confidence": answer.confidence,
            "severity_percent": answer.severity_percent,
            "note": self.note,
            "latitude": position.latitude if position else None,
            "longitude": position.longitude if position else None,
            "position_source": position.source if position else None,
            "position_error_m": position.error_m if position else None,
            "model": answer.model,
            "tier": answer.tier,
            "latency_ms": answer.latency_ms,
            "source": self.source,
            "probabilities": answer.probabilities,
            "stages_ms": answer.stages_ms,
        }


class Leg(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One device's part of a walk. A record's `walk` is the id of its leg."""

    EDITABLE: ClassVar = ("field", "started", "last", "dated", "ended")

    id: Id
    field: FieldName
    started: Time
    last: Time
    dated: bool = True
    """False when only an unverified clock gave the times."""
    ended: bool = False
    fresh: bool = False
    """Begun on purpose soon after another walk, so not a part of that one."""
    edited: dict[str, int] = {}

    def __post_init__(self) -> None:
        _check_years(self.started, self.last)


class Model(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the log keeps of a bundle, so that records can be read without it."""

    EDITABLE: ClassVar = ("crop", "classes")

    id: str
    crop: str = ""
    classes: tuple[ClassInfo, ...]
    edited: dict[str, int] = {}


@dataclass(frozen=True)
class Entry:
    """A record with its photo (JPEG) and mask (PNG)."""

    record: Record
    photo: bytes
    mask: bytes | None


def _check_years(*times: datetime) -> None:
    for time in times:
        if time.year not in YEARS:
            raise ValueError(f"{time} is not a likely time")
