"""Timing rivals side by side, and whole programs."""

import os
import statistics
import subprocess
from time import perf_counter


def race(rivals, inputs, rounds, turn_s=0.0):
    """Each rival's median milliseconds for one input.

    They take turns, so that a drift in the machine's speed falls on all alike. A turn is one input, or
    as many as fit in `turn_s`.
    """
    times = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            deadline = perf_counter() + turn_s
            while True:
                start = perf_counter()
                run(inputs[len(times[name]) % len(inputs)])
                end = perf_counter()
                times[name].append(1e3 * (end - start))
                if end >= deadline:
                    break
    return {name: statistics.median(taken) for name, taken in times.items()}


def whole_run(command, home):
    """A program's seconds, and its peak memory in MB (on Linux), which starts from this process's own."""
    start, environment = perf_counter(), os.environ | {"COTTONSCOUT_HOME": str(home)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return perf_counter() - start, usage.ru_maxrss / 1024


def judge(what, figure, unit, at_least=None, at_most=None):
    met = figure >= at_least if at_least else figure <= at_most
    target = f">= {at_least}" if at_least else f"<= {at_most}"
    print(f"{what}: {figure:.2f}{unit} (target {target}{unit}: {'met' if met else 'MISSED'})")
