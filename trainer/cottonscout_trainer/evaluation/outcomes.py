"""What the engine says of each photo, so that a figure is what a device gives."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from cottonscout.bundle import Bundle
from cottonscout.diagnosis import Verdict
from cottonscout.engine import Diagnoser
from cottonscout.errors import PhotoError
from cottonscout.manifest import TierName
from cottonscout.masks import severity_percent
from cottonscout.photos import Pixels
from cottonscout_trainer.data.samples import Sample
from cottonscout_trainer.threads import in_threads


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    probabilities: list[float]
    verdict: Verdict
    lesion_percent: float | None
    """From the raw mask, whatever the verdict; None when it shows no leaf or the tier has no mask."""
    mask: Pixels | None
    """Kept only where there is a drawn mask to compare it with."""
    taught: bool = True


class Scorer:
    """One tier, loaded for each thread: whole photos share cores better than one network's layers do."""

    def __init__(self, bundle: Bundle, tier: TierName | None = None) -> None:
        self.bundle = bundle
        self._idle = [Diagnoser(bundle, tier, threads=1)]
        self._lock = threading.Lock()
        self.tier = self._idle[0].tier
        self.errors: list[str] = []

    def outcomes(self, samples: Sequence[Sample], title: str = "Scoring") -> list[Outcome]:
        """A photo that cannot be read has no outcome, and adds to `errors`."""
        results = list(in_threads(self._outcome, samples, f"{title} ({self.tier})"))
        self.errors += [str(result) for result in results if isinstance(result, PhotoError)]
        return [result for result in results if isinstance(result, Outcome)]

    def _outcome(self, sample: Sample) -> Outcome | PhotoError:
        with self._lock:
            diagnoser = self._idle.pop() if self._idle else Diagnoser(self.bundle, self.tier, threads=1)
        try:
            diagnosis = diagnoser.diagnose(sample.path)
        except PhotoError as error:
            return error
        finally:
            self._idle.append(diagnoser)
        return Outcome(
            sample,
            list(diagnosis.probabilities.values()),
            diagnosis.verdict,
            None if diagnosis.mask is None else severity_percent(diagnosis.mask),
            diagnosis.mask if sample.mask else None,
        )
