"""A search for settings, by genetic algorithm or particle swarm, behind one call."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.algorithm import Algorithm
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.core.selection import Selection
from pymoo.core.termination import NoTermination
from pymoo.operators.sampling.rnd import FloatRandomSampling
from tqdm import tqdm

from cottonscout.drafts import replacing
from cottonscout.manifest import Share

Values = dict[str, Any]
Genes = NDArray[np.float64]
"""Individuals x dimensions, each from 0 to 1."""

_SMALLEST_ERROR = 1e-3  # Keeps the inverse of a perfect score finite.


class Range(Struct, frozen=True, forbid_unknown_fields=True):
    low: float
    high: float
    scale: Literal["linear", "log", "whole"] = "linear"

    def __post_init__(self) -> None:
        if not -np.inf < self.low <= self.high < np.inf:
            raise ValueError("a range needs finite ends, with low at most high")
        if self.scale == "log" and self.low <= 0:
            raise ValueError("a log range must be above 0")

    def at(self, share: float) -> float:
        if self.scale == "log":
            value = self.low * (self.high / self.low) ** share
        else:
            value = self.low + (self.high - self.low) * share
        # Six digits are the same on every machine, which lets a journal be found again.
        return round(value) if self.scale == "whole" else min(max(float(f"{value:.6g}"), self.low), self.high)


Space = Mapping[str, Range | tuple[str, ...]]
"""For each setting, its range or its choices."""


class SearchSettings(Struct, frozen=True, forbid_unknown_fields=True):
    method: Literal["ga", "pso"] = "ga"
    population: Annotated[int, Meta(ge=4, le=1000)] = 20
    generations: Annotated[int, Meta(ge=1, le=1000)] = 15
    patience: Annotated[int, Meta(ge=0)] = 0
    """Stop when this many generations together gain less than `min_gain` in fitness. 0 never stops."""
    min_gain: Annotated[float, Meta(ge=0)] = 0.001
    mutation_rate: Share = 0.5
    mutation_sigma: Annotated[float, Meta(gt=0, le=1)] = 0.1
    """As a share of each range."""
    inertia: Share = 0.7
    cognitive: Annotated[float, Meta(ge=0, le=4)] = 1.5
    social: Annotated[float, Meta(ge=0, le=4)] = 1.5

    def fitness(self, error: float) -> float:
        """Accuracy for the genetic search and inverse error for the swarm, as their papers have it."""
        return 1 - error if self.method == "ga" else 1 / max(error, _SMALLEST_ERROR)


@dataclass(frozen=True)
class Trial:
    values: Values
    error: float
    generation: int
    """The first, counted from 1, that held these values."""


@dataclass(frozen=True)
class SearchResult:
    trials: tuple[Trial, ...]
    """Each distinct individual, best first."""
    best_errors: tuple[float, ...]
    """The least error so far, after each generation."""


def search(
    space: Space,
    errors_of: Callable[[list[Values]], Sequence[float]],
    settings: SearchSettings,
    seed: int = 0,
    journal: Path | None = None,
) -> SearchResult:
    """Find the values with the least error. `errors_of` gets a generation's new individuals at once.

    The same seed proposes the same individuals, so a search resumes by replaying the errors in its
    `journal`. A journal belongs to one `errors_of`.
    """
    known: dict[str, float] = json.loads(journal.read_text()) if journal and journal.exists() else {}
    algorithm = _swarm(settings) if settings.method == "pso" else _genetic(space, settings)
    algorithm.setup(
        Problem(n_var=len(space), n_obj=1, xl=0.0, xu=1.0), termination=NoTermination(), seed=seed
    )
    trials: dict[str, Trial] = {}
    best_errors: list[float] = []
    for generation in tqdm(range(1, settings.generations + 1), "Searching", leave=False, disable=None):
        individuals = algorithm.ask()
        keys = [json.dumps(_decoded(space, genes)) for genes in individuals.get("X")]
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, map(float, errors_of([json.loads(key) for key in new])), strict=True))
            if journal:
                journal.parent.mkdir(parents=True, exist_ok=True)
                with replacing(journal) as draft:
                    draft.write_text(json.dumps(known))
        for key in keys:
            trials.setdefault(key, Trial(json.loads(key), known[key], generation))
        algorithm.tell(individuals.set("F", np.array([[known[key]] for key in keys])))
        best_errors.append(min(trial.error for trial in trials.values()))
        if _stalled(best_errors, settings):
            break
    return SearchResult(tuple(sorted(trials.values(), key=lambda trial: trial.error)), tuple(best_errors))


def _decoded(space: Space, genes: Genes) -> Values:
    return {
        name: span.at(gene) if isinstance(span, Range) else span[min(int(gene * len(span)), len(span) - 1)]
        for (name, span), gene in zip(space.items(), genes.tolist(), strict=True)
    }


def _stalled(best_errors: list[float], settings: SearchSettings) -> bool:
    if not 0 < settings.patience < len(best_errors):
        return False
    earlier = best_errors[-1 - settings.patience]
    return settings.fitness(best_errors[-1]) - settings.fitness(earlier) < settings.min_gain


def _swarm(settings: SearchSettings) -> Algorithm:
    return PSO(
        settings.population,
        FloatRandomSampling(),
        w=settings.inertia,
        c1=settings.cognitive,
        c2=settings.social,
        adaptive=False,
        pertube_best=False,
        initial_velocity="zero",  # pymoo's random start pushes every particle towards the upper bounds.
    )


def _genetic(space: Space, settings: SearchSettings) -> Algorithm:
    return GA(
        settings.population,
        selection=_TopHalf(),
        crossover=_Average(np.array([isinstance(span, Range) for span in space.values()])),
        mutation=_Gaussian(settings),
        n_offsprings=settings.population - settings.population // 2,
        eliminate_duplicates=False,
    )


class _TopHalf(Selection):
    def _do(self, problem: Problem, pop: Any, n_select: int, n_parents: int, **context: Any) -> NDArray:
        fittest = np.argsort(pop.get("F")[:, 0], kind="stable")[: len(pop) // 2]
        return np.array([context["random_state"].choice(fittest, n_parents, False) for _ in range(n_select)])


class _Average(Crossover):
    """Choices have no mean, so a child takes its first parent's."""

    def __init__(self, numeric: NDArray[np.bool_]) -> None:
        super().__init__(n_parents=2, n_offsprings=1, prob=1.0)
        self.numeric = numeric

    def _do(self, problem: Problem, parents: Genes, **context: Any) -> Genes:
        return np.where(self.numeric, parents.mean(0), parents[0])[None]


class _Gaussian(Mutation):
    """pymoo's own repairs its bounds with an unseeded generator, which would break resuming."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__()
        self.settings = settings

    def _do(self, problem: Problem, genes: Genes, **context: Any) -> Genes:
        rng = context["random_state"]
        mutated = rng.random(genes.shape) < self.settings.mutation_rate
        return np.clip(genes + mutated * rng.normal(0, self.settings.mutation_sigma, genes.shape), 0, 1)
