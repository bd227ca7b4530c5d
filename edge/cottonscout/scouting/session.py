"""One run of the app: the viewfinder, captures and the log, none of which makes the caller wait."""

import os
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from cottonscout.bench.heat import Heat, read_heat
from cottonscout.bench.timing import bench_frames
from cottonscout.camera import Feed
from cottonscout.diagnosis import ADVICE, Diagnosis
from cottonscout.errors import CottonscoutError
from cottonscout.logbook import Kind, Logbook, Record
from cottonscout.position import Fix, clock_fix
from cottonscout.scouting.governor import Governor, Plan, describe_change
from cottonscout.scouting.hands_free import HandsFree
from cottonscout.scouting.notices import Notice
from cottonscout.scouting.recognition import SeenLeaves
from cottonscout.scouting.recorder import KIND_NAMES, Recorder
from cottonscout.scouting.steadying import shows_leaf
from cottonscout.scouting.tiers import Tiers
from cottonscout.scouting.viewfinder import Viewfinder
from cottonscout.scouting.watcher import View
from cottonscout.settings import Settings

Job = Callable[[], Notice | None]

CHECK_EVERY_S = 2.0
SHOW_SAVED_S = 1.5


@dataclass(frozen=True, eq=False)
class Capture:
    view: View
    diagnosis: Diagnosis
    record: Record
    hands_free: bool
    saved_at: float


class Session:
    """`on_view` and `on_notice` are called from its threads. Jobs that touch the log run in turn."""

    def __init__(
        self,
        tiers: Tiers,
        governor: Governor,
        log: Logbook,
        settings: Settings,
        locate: Callable[[], Fix] = clock_fix,
    ) -> None:
        self.tiers, self.governor, self.log, self.settings = tiers, governor, log, settings
        self.locate = locate
        self.bundle = tiers[governor.best_tier].bundle
        self.recorder = Recorder(log, self.bundle, settings, locate)
        self.viewfinder = Viewfinder(tiers[governor.frame_tier], governor, self._view_changed)
        self.on_view: Callable[[], object] = lambda: None
        self.on_notice: Callable[[Notice], object] = lambda notice: None
        self.feed: Feed | None = None
        self.heat = Heat()
        self.hands_free = False
        self.adjustments: deque[tuple[datetime, str]] = deque(maxlen=50)
        """What the governor has done, and when."""
        self._trigger, self._seen = HandsFree(), SeenLeaves()
        self._capture: Capture | None = None
        self._saving: set[tuple[int, Kind]] = set()
        self._lap = 0
        self._told_plan: Plan | None = None
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, name="recorder", daemon=True)

    def start(self, feed: Feed, field: str | None = None) -> None:
        self.feed = feed
        self.submit(partial(self.recorder.begin, field))
        self._worker.start()
        self.viewfinder.start(feed)

    def stop(self) -> None:
        """Returns once every capture that was asked for is on the disk."""
        self.viewfinder.stop()
        if self.feed:
            self.submit(self.recorder.finish)
            self._jobs.put(None)
            self._worker.join()
            self.feed.close()

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def capture(self, kind: Kind) -> None:
        view = self.viewfinder.view
        if view is None:
            self.on_notice(Notice("Nothing saved: the camera gives no picture", "fault"))
        elif (view.aim.scene, kind) not in self._saving:  # A key that is held down repeats.
            self._trigger.done(view)
            self.on_notice(Notice(f"Saving a {KIND_NAMES[kind]}..."))
            self._queue_capture(view, kind, asked=True)

    def undo(self) -> None:
        def job() -> Notice:
            self._capture = None
            return self.recorder.undo()

        self.on_notice(Notice("Undoing..."))
        self.submit(job)

    def shown_capture(self, view: View) -> Capture | None:
        """The capture whose answer should stand in for the viewfinder's, which is the less careful."""
        capture = self._capture
        if capture is None or time.monotonic() - capture.saved_at < SHOW_SAVED_S:
            return capture
        return capture if capture.view.aim.scene == view.aim.scene and shows_leaf(capture.diagnosis) else None

    def _view_changed(self) -> None:
        if view := self.viewfinder.view:
            lap, self._lap = self._lap, view.frame.lap
            if self.hands_free and lap != view.frame.lap:
                self.hands_free = False
                self.on_notice(Notice("The replay has started over. Auto is off, so no leaf counts twice."))
            if self.hands_free and self._trigger.wants(view):
                self._queue_capture(view, "sample", asked=False)
        self.on_view()

    def _queue_capture(self, view: View, kind: Kind, asked: bool) -> None:
        fix = self.locate()  # Now, before the scout walks on.

        def job() -> Notice | None:
            try:
                return self._save(view, kind, fix, asked)
            except CottonscoutError as error:
                return Notice(f"NOT SAVED: {error}", "fault")
            finally:
                self._saving.discard((view.aim.scene, kind))

        self._saving.add((view.aim.scene, kind))
        self.submit(job)

    def _save(self, view: View, kind: Kind, fix: Fix, asked: bool) -> Notice | None:
        frame, last = view.sharpest, self._capture
        if asked and last and last.hands_free and last.view.aim.scene == view.aim.scene:
            if self.log.get(last.record.id).kind == kind:
                return Notice("This leaf is saved already")
            return self.recorder.set_kind(last.record.id, kind)
        seen = frame.path is None and frame.pixels in self._seen
        if seen and not asked:
            return Notice("This leaf was captured a moment ago. Space saves it again.")
        diagnosis = self._diagnose(view)
        counts = shows_leaf(diagnosis)
        refusal = ADVICE[diagnosis.reason] if diagnosis.reason else "No leaf that the model knows"
        if not (counts or asked):
            self._trigger.try_again(view)
            return Notice(f"Not captured. {refusal}")
        record = self.recorder.save(diagnosis, frame, fix, kind, asked)
        if record is None:
            return Notice("This photo is in the log already")
        self._capture = Capture(view, diagnosis, record, not asked, time.monotonic())
        if not counts:
            return Notice(f"Saved, but not counted. {refusal}")
        self._seen.add(frame.pixels)
        saved = f"Saved {KIND_NAMES[kind]}: {self.log.catalogue().title(record)}"
        return Notice(f"{saved}. The same leaf again? Press u to undo." if seen else saved, "good", not asked)

    def _diagnose(self, view: View) -> Diagnosis:
        tier = self.governor.plan.capture_tier
        diagnosis = self.tiers[tier].diagnose(view.sharpest.pixels)
        if tier == self.governor.best_tier:
            self.governor.note_best_tier(diagnosis.latency_ms, time.monotonic())
        return diagnosis

    def _work(self) -> None:
        if sys.platform == "linux":  # There it lowers only this thread, so keys come before a capture.
            os.nice(5)
        check_at = time.monotonic() + CHECK_EVERY_S
        while True:
            if time.monotonic() >= check_at:
                self._check_device()
                check_at = time.monotonic() + CHECK_EVERY_S
            try:
                job = self._jobs.get(timeout=max(0.0, check_at - time.monotonic()))
            except queue.Empty:
                continue
            if job is None:
                return
            notice = self._outcome(job)
            # A failed count must not hide that the leaf was saved, nor the other way round.
            fault = self._outcome(self.recorder.recount)
            if told := notice or fault:
                self.on_notice(told)

    @staticmethod
    def _outcome(job: Job) -> Notice | None:
        try:
            return job()
        except CottonscoutError as error:
            return Notice(str(error), "fault")

    def _check_device(self) -> None:
        governor = self.governor
        self.heat = read_heat()
        governor.note_heat(self.heat)
        if governor.wants_retry(time.monotonic()):
            trial = self.tiers[governor.best_tier].diagnose(bench_frames()[0])
            governor.note_best_tier(trial.latency_ms, time.monotonic())
        plan = governor.plan
        for change in describe_change(self._told_plan, plan, governor.budgets):
            self.adjustments.append((datetime.now(), change))
            self.on_notice(Notice(change, "aside"))
        self._told_plan = plan
