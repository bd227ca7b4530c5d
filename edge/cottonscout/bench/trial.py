"""Measuring one configuration in a fresh process, so that its load time and memory are its own."""

import math
import multiprocessing
import signal
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

import cv2
from tqdm import tqdm

from cottonscout.backends import available_backends, runtime_name
from cottonscout.bench.device import peak_memory_mb
from cottonscout.bench.heat import Heat, read_heat
from cottonscout.bench.report import BenchError, Moment, Result
from cottonscout.bench.timing import TOTAL, Timing, bench_frames, timed_frames
from cottonscout.bundle import Bundle
from cottonscout.engine import Diagnoser, available_cores, default_threads
from cottonscout.errors import CottonscoutError
from cottonscout.manifest import TierName


@dataclass(frozen=True)
class Trial:
    tier: TierName
    backend: str
    threads: int

    def __str__(self) -> str:
        return f"{self.tier} on {self.backend}, {self.threads} thread{'s' * (self.threads > 1)}"


def plan_trials(
    bundle: Bundle, tier: TierName | None, threads: Sequence[int], sustained: bool
) -> list[Trial]:
    """Every tier, backend and thread count; for a sustained run, only what a capture would use."""
    tiers = [tier or bundle.manifest.best_tier] if tier or sustained else list(bundle.manifest.tiers)
    if tiers[0] not in bundle.manifest.tiers:
        raise BenchError(f"bundle {bundle.folder} has no tier {tier}")
    usual = [default_threads()] if sustained else [count for count in (1, 2, 4) if count <= available_cores()]
    return [
        Trial(name, backend, count)
        for name in tiers
        for backend in (available_backends(bundle, name) or ["tflite"])[: 1 if sustained else None]
        # Core ML chooses its own threads.
        for count in (dict.fromkeys(threads or usual) if backend == "tflite" else [default_threads()])
    ]


def run_trials(
    bundle: Bundle, trials: Sequence[Trial], seconds: float, budgets_ms: dict[str, float]
) -> tuple[list[Result], list[str]]:
    """The results, and a message for whatever is missing from them. Ctrl-C keeps what was measured."""
    results, faults = [], []
    shape = "{l_bar}{bar}| {remaining}{postfix}"
    with tqdm(total=len(trials) * math.ceil(seconds), bar_format=shape, leave=False, disable=None) as bar:

        def show(moment: Moment) -> None:
            bar.set_postfix_str(f"{moment.p50_ms:.1f} ms, heat {moment.heat}", refresh=False)
            bar.update()

        for trial in trials:
            bar.set_description(str(trial))
            try:
                result, interrupted = _run_trial(bundle, trial, seconds, budgets_ms, show)
                results.append(result)
            except BenchError as error:
                faults.append(f"Error: {error}")
                continue
            except KeyboardInterrupt:
                interrupted = True
            if interrupted:
                faults.append(f"Stopped during {trial}.")
                break
    return results, faults


def _run_trial(
    bundle: Bundle,
    trial: Trial,
    seconds: float,
    budgets_ms: dict[str, float],
    on_moment: Callable[[Moment], object],
) -> tuple[Result, bool]:
    """The result, and whether Ctrl-C cut it short. Before any frame is timed, Ctrl-C raises as usual."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=_measure, args=(theirs, bundle, trial, seconds), daemon=True)
    timeline: list[Moment] = []
    peak_mb, interrupted = 0.0, False

    def frames() -> Iterator[dict[str, float]]:
        nonlocal peak_mb, interrupted
        try:
            while message := _received(ours, trial):
                at_s, peak_mb, second = message
                median = statistics.median(frame[TOTAL] for frame in second)
                yield from second
                timeline.append(Moment(round(at_s, 1), round(median, 3), read_heat()))
                on_moment(timeline[-1])
        except KeyboardInterrupt:
            if not timeline:
                raise
            interrupted = True

    # The child inherits this, and so leaves Ctrl-C to the parent even while it starts.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        child.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    theirs.close()
    try:
        with suppress(ConnectionError):  # The next line reports a child that has died.
            ours.send(bench_frames())
        load_ms, first_answer_ms = _received(ours, trial)
        timing = Timing.of_frames(frames())
    finally:
        child.kill()
        child.join()
        ours.close()
    result = Result(
        **vars(timing),
        **vars(trial),
        runtime=runtime_name(trial.backend),
        load_ms=round(load_ms, 1),
        first_answer_ms=round(first_answer_ms, 1),
        peak_memory_mb=round(peak_mb, 1),
        heat=Heat.worst([moment.heat for moment in timeline]),
        budgets_met={name: timing.meets(budget) for name, budget in budgets_ms.items()},
        timeline=tuple(timeline),
    )
    return result, interrupted


def _received(pipe: Connection, trial: Trial) -> Any:
    try:
        message = pipe.recv()
    except (EOFError, ConnectionError) as error:
        raise BenchError(f"{trial}: the process stopped, perhaps for want of memory") from error
    if isinstance(message, str):
        raise BenchError(f"{trial}: {message}")
    return message


def _measure(pipe: Connection, bundle: Bundle, trial: Trial, seconds: float) -> None:
    frames = pipe.recv()  # Drawing them here would count towards the memory.
    cv2.setNumThreads(trial.threads)
    try:
        start = perf_counter()
        diagnoser = Diagnoser(bundle, trial.tier, trial.threads, trial.backend)
        loaded = perf_counter()
        diagnoser.diagnose(frames[0])
        answered = perf_counter()
        pipe.send((1e3 * (loaded - start), 1e3 * (answered - loaded)))
        timed = timed_frames(diagnoser, seconds, frames)
        for _, group in groupby(timed, lambda _: int(min(perf_counter() - answered, seconds - 1e-9))):
            second = list(group)
            pipe.send((perf_counter() - answered, peak_memory_mb(), second))
        pipe.send(None)
    except CottonscoutError as error:
        pipe.send(str(error))
