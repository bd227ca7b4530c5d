"""Diagnosing many files: decoded on several threads, logged in few commits, reported in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from PIL.Image import Image

from cottonscout.diagnosis import Diagnosis
from cottonscout.engine import Diagnoser
from cottonscout.errors import CottonscoutError, PhotoError
from cottonscout.logbook import Entry, Logbook, Record
from cottonscout.logbook.entries import file_entry
from cottonscout.masks import mask_image
from cottonscout.photos import Pixels, find_photos
from cottonscout.picture_folder import PictureFolder

if TYPE_CHECKING:
    pass

# A commit waits for the disk several times, so the results of this many seconds share one.
COMMIT_S = 0.25
AHEAD = 64


@dataclass(frozen=True)
class Outcome:
    """A photo's diagnosis, or why it has none."""

    path: Path
    diagnosis: Diagnosis | None = None
    error: str | None = None
    pictures: dict[str, Path] = field(default_factory=dict)
    """Where its `mask` and `explanation` were written."""
    record: Record | None = None

    def to_dict(self) -> dict[str, Any]:
        if self.diagnosis is None:
            return {"source": str(self.path), "error": self.error}
        pictures = {kind: str(path) for kind, path in self.pictures.items()}
        return self.diagnosis.to_dict() | pictures | ({"record": self.record.id} if self.record else {})


@dataclass(frozen=True)
class _Unsaved:
    outcome: Outcome
    pngs: dict[PictureFolder, bytes] = field(default_factory=dict)
    entry: Entry | None = None


class Batch:
    """Diagnoses photos, and saves whatever was asked for."""

    def __init__(
        self,
        diagnoser: Diagnoser,
        masks: Path | None = None,
        explanations: Path | None = None,
        readers: int = 1,
    ) -> None:
        self._diagnoser, self._readers = diagnoser, readers
        self._stopped = threading.Event()
        self._painters: dict[PictureFolder, Callable[[Pixels, Diagnosis], Image]] = {}
        if explanations:
            from cottonscout.explain import Explainer

            self._explainer: Explainer = Explainer(diagnoser)
            self._painters[PictureFolder(explanations, "explanation")] = self._explanation
        if masks:
            self._painters[PictureFolder(masks, "mask")] = self._mask

    def find(self, paths: Iterable[Path]) -> list[Path]:
        """The photos in files and folders. A folder with none stays in the list, to be reported."""
        found = []
        for path in paths:
            photos = [
                photo
                for photo in find_photos(path)
                if photo == path or not any(folder.made(photo) for folder in self._painters)
            ]
            found += photos or [path]
        return found

    def run(
        self, photos: Iterable[Path], log: Logbook | None = None, field: str | None = None, scout: str = ""
    ) -> Iterator[list[Outcome]]:
        """The outcomes in order, a few at a time, each only once it is in the log."""
        self._stopped.clear()
        pool = ThreadPoolExecutor(self._readers)
        try:
            submitted = (pool.submit(self._examine, photo, log is not None) for photo in photos)
            pending = deque(islice(submitted, AHEAD))
            while pending:
                wait([pending[0]])
                ready, deadline = [], monotonic() + COMMIT_S
                while pending and (not ready or _finishes(pending[0], deadline)):
                    ready.append(pending.popleft().result())
                    pending.extend(islice(submitted, 1))
                yield self._saved(ready, log, field, scout)
        finally:
            self._stopped.set()
            pool.shutdown(cancel_futures=True)

    def _examine(self, path: Path, logged: bool) -> _Unsaved:
        try:
            frame = self._diagnoser.read(path)
            diagnosis = self._diagnoser.diagnose(frame, str(path))
            entry = file_entry(diagnosis, frame, path) if logged else None
        except PhotoError as error:
            return _Unsaved(Outcome(path, error=str(error)))
        pngs = {
            folder: folder.encode(path, paint(frame, diagnosis)) for folder, paint in self._painters.items()
        }
        return _Unsaved(Outcome(path, diagnosis), pngs, entry)

    def _mask(self, frame: Pixels, diagnosis: Diagnosis) -> Image:
        if diagnosis.mask is None:
            raise CottonscoutError(
                f"the {diagnosis.tier} model of {self._diagnoser.bundle.folder} gives no masks"
            )
        return mask_image(diagnosis.mask, frame.shape[1], frame.shape[0])

    def _explanation(self, frame: Pixels, diagnosis: Diagnosis) -> Image:
        from cottonscout.explain import overlay_sheet

        return overlay_sheet(frame, self._explainer.explain(frame, diagnosis.likeliest, cancel=self._stopped))

    def _saved(
        self, ready: Sequence[_Unsaved], log: Logbook | None, field: str | None, scout: str
    ) -> list[Outcome]:
        entries = [unsaved.entry for unsaved in ready if unsaved.entry]
        records = iter(log.add(entries, self._diagnoser.bundle, field, scout) if log and entries else ())
        return [
            replace(
                unsaved.outcome,
                pictures={
                    folder.kind: folder.write(unsaved.outcome.path, png)
                    for folder, png in unsaved.pngs.items()
                },
                record=next(records) if unsaved.entry else None,
            )
            for unsaved in ready
        ]


def _finishes(future: Future[_Unsaved], deadline: float) -> bool:
    left = deadline - monotonic()
    return left > 0 and bool(wait([future], left).done)
