"""Diagnosing many files: a photo to a core, logged in few commits, reported in order."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from time import monotonic
from typing import Any

from PIL.Image import Image

from cottonscout.bundle import Bundle
from cottonscout.diagnosis import Diagnosis
from cottonscout.engine import Diagnoser, default_threads
from cottonscout.errors import CottonscoutError, PhotoError
from cottonscout.logbook import Entry, Logbook, Record
from cottonscout.logbook.entries import file_entry
from cottonscout.manifest import TierName
from cottonscout.masks import mask_image
from cottonscout.photos import Pixels, find_photos
from cottonscout.picture_folder import PictureFolder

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
    """The photos in some files and folders, ready to be diagnosed."""

    def __init__(
        self,
        paths: Iterable[Path],
        bundle: Bundle,
        tier: TierName | None = None,
        threads: int | None = None,
        masks: Path | None = None,
        explanations: Path | None = None,
    ) -> None:
        self._bundle, self._stopped = bundle, threading.Event()
        self._painters: dict[PictureFolder, Callable[[Diagnoser, Pixels, Diagnosis], Image]] = {}
        if masks:
            self._painters[PictureFolder(masks, "mask")] = self._mask
        if explanations:
            from cottonscout.explain.explainer import require_lime

            require_lime()
            self._painters[PictureFolder(explanations, "explanation")] = self._explanation
        # A folder with no photos stays in the list, to be reported.
        self.photos = [photo for path in paths for photo in self._photos_in(path) or [path]]

        # A photo to a core is quicker than all the cores on one network, whose threads spin.
        threads = threads or default_threads()
        self._workers = max(1, min(threads, len(self.photos)))
        load = partial(Diagnoser, bundle, tier, threads // self._workers)
        first = load()
        self._idle: SimpleQueue[Diagnoser] = SimpleQueue()
        for worker in range(self._workers):
            self._idle.put(load() if worker and first.backend == "tflite" else first)
        for folder in self._painters:
            folder.create()

    def _photos_in(self, path: Path) -> list[Path]:
        return [
            photo
            for photo in find_photos(path)
            if photo == path or not any(folder.made(photo) for folder in self._painters)
        ]

    def run(
        self, log: Logbook | None = None, field: str | None = None, scout: str = ""
    ) -> Generator[list[Outcome], None, None]:
        """The outcomes in order, a few at a time, each only once it is in the log."""
        self._stopped.clear()
        pool = ThreadPoolExecutor(self._workers)
        try:
            submitted = (pool.submit(self._examine, photo, log is not None) for photo in self.photos)
            pending = deque(islice(submitted, AHEAD))
            while pending:
                wait([pending[0]])
                ready: list[_Unsaved] = []
                deadline = monotonic() + COMMIT_S
                while pending and (not ready or _finishes(pending[0], deadline)):
                    ready.append(pending.popleft().result())
                    pending.extend(islice(submitted, 1))
                yield self._saved(ready, log, field, scout)
        finally:
            self._stopped.set()
            pool.shutdown(cancel_futures=True)

    def _examine(self, path: Path, logged: bool) -> _Unsaved:
        diagnoser = self._idle.get()
        try:
            frame = diagnoser.read(path)
            diagnosis = diagnoser.diagnose(frame, str(path))
            pngs = {
                folder: folder.encode(path, paint(diagnoser, frame, diagnosis))
                for folder, paint in self._painters.items()
            }
            return _Unsaved(
                Outcome(path, diagnosis), pngs, file_entry(diagnosis, frame, path) if logged else None
            )
        except PhotoError as error:
            return _Unsaved(Outcome(path, error=str(error)))
        finally:
            self._idle.put(diagnoser)

    def _mask(self, diagnoser: Diagnoser, frame: Pixels, diagnosis: Diagnosis) -> Image:
        if diagnosis.mask is None:
            raise CottonscoutError(f"the {diagnoser.tier} model of {self._bundle.folder} gives no masks")
        return mask_image(diagnosis.mask, frame.shape[1], frame.shape[0])

    def _explanation(self, diagnoser: Diagnoser, frame: Pixels, diagnosis: Diagnosis) -> Image:
        from cottonscout.explain import Explainer, overlay_sheet

        return overlay_sheet(
            frame, Explainer(diagnoser).explain(frame, diagnosis.likeliest, cancel=self._stopped)
        )

    def _saved(
        self, ready: Sequence[_Unsaved], log: Logbook | None, field: str | None, scout: str
    ) -> list[Outcome]:
        entries = [unsaved.entry for unsaved in ready if unsaved.entry]
        records = iter(log.add(entries, self._bundle, field, scout) if log and entries else ())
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
