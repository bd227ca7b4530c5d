"""Searching for a dense head's settings, and the search's part of a report."""

from pathlib import Path

import msgspec
import numpy as np

from cottonscout_trainer.features import fingerprint
from cottonscout_trainer.heads import HeadSettings, Rows, train_heads
from cottonscout_trainer.plots import plot, png
from cottonscout_trainer.recipes import Section
from cottonscout_trainer.search import Range, SearchResult, SearchSettings, Space, Values, search

_METHODS = {"ga": "Genetic search", "pso": "Particle swarm"}
_TRIALS_SHOWN = 5


def tune_heads(
    train: Rows, val: Rows, base: HeadSettings, space: Space, settings: SearchSettings, seed: int, work: Path
) -> SearchResult:
    """Search the fields of `base` that `space` names, for the least validation error. It resumes."""

    def errors_of(individuals: list[Values]) -> list[float]:
        candidates = [with_values(base, values) for values in individuals]
        return [head.error for head in train_heads(train, val, candidates, seed)]

    terms = np.frombuffer(msgspec.json.encode((base, seed)), np.uint8)
    task = fingerprint(train.features, train.allowed, val.features, val.allowed, terms)
    return search(space, errors_of, settings, seed, work / f"search-{task}.json")


def with_values(base: HeadSettings, values: Values) -> HeadSettings:
    """Raises `msgspec.ValidationError` for a value that a head cannot have."""
    return msgspec.convert(msgspec.structs.asdict(base) | values, HeadSettings)


def check_space(space: Space) -> None:
    """Raises `ValueError` if the search could propose a value that a head cannot have."""
    for name, span in space.items():
        for value in (span.at(0), span.at(1)) if isinstance(span, Range) else span:
            try:
                with_values(HeadSettings(), {name: value})
            except msgspec.ValidationError as error:
                raise ValueError(f"a head's {name} cannot be {value}") from error
        if not span:
            raise ValueError(f"{name} needs one choice or more")


def search_section(result: SearchResult, settings: SearchSettings) -> Section:
    generations = len(result.best_errors)
    figure, axes = plot()
    axes.scatter(
        [trial.generation for trial in result.trials],
        [100 * trial.error for trial in result.trials],
        alpha=0.35,
        label="new individuals",
    )
    axes.plot(range(1, generations + 1), 100 * np.array(result.best_errors), "k.-", label="best so far")
    axes.set(xlabel="Generation", ylabel="Validation error, %")
    axes.locator_params("x", integer=True)
    axes.legend()
    return Section(
        _METHODS[settings.method],
        f"It tried {len(result.trials)} individuals in {generations} generations of {settings.population}. "
        "The table has the best. They were chosen on the validation photos, so their errors flatter them.",
        {"The search's progress": png(figure)},
        [
            trial.values | {"validation_error": round(trial.error, 3)}
            for trial in result.trials[:_TRIALS_SHOWN]
        ],
    )
