"""A diagnosis in the few words that a scout can take in at a glance."""

from dataclasses import dataclass
from typing import Literal

from cottonscout.diagnosis import ADVICE, Diagnosis
from cottonscout.logbook.wording import sureness
from cottonscout.manifest import Manifest

_HINTS = {"too_dark": "Too dark", "blurred": "Hold still", "too_far": "Move closer"}


@dataclass(frozen=True)
class Reading:
    title: str
    detail: str
    tone: Literal["healthy", "affected", "unsure", "waiting"] = "waiting"


MOVING = Reading("Hold still", "Hold still, with one leaf in the middle")


def read_out(diagnosis: Diagnosis, manifest: Manifest) -> Reading:
    if diagnosis.verdict == "not_crop":
        return Reading("No leaf", f"No {manifest.crop or 'known'} leaf in view")
    advice = ADVICE[diagnosis.reason] if diagnosis.reason else ""
    if diagnosis.verdict == "retake":
        return Reading(_HINTS.get(diagnosis.reason or "", "Retake"), advice)
    if diagnosis.verdict == "unsure":
        return Reading("Unsure", f"Unsure. {advice}", "unsure")
    info = manifest.class_info(diagnosis.likeliest)
    parts = [info.display_name, f"{sureness(diagnosis.confidence)} sure"]
    if info.evidence == "weak":
        parts.append("WEAK EVIDENCE: check the signs (g)")
    return Reading(info.display_name, " · ".join(parts), "healthy" if info.healthy else "affected")
