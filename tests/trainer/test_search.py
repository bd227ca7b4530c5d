import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout_trainer.search import Range, SearchSettings, search

SPACE = {"rate": Range(1e-5, 1.0, "log"), "units": Range(128, 512, "whole"), "kind": ("a", "b", "c")}
both_methods = pytest.mark.parametrize("method", ["ga", "pso"])


def errors_of(individuals):
    return [
        abs(np.log10(each["rate"]) + 3) / 10 + abs(each["units"] - 200) / 1000 + 0.2 * (each["kind"] != "c")
        for each in individuals
    ]


@both_methods
def test_finds_the_best_values_within_the_space(method):
    result = search(SPACE, errors_of, SearchSettings(method))
    assert result.trials[0].error == result.best_errors[-1] < min(0.02, result.best_errors[0] / 3)
    assert list(result.best_errors) == sorted(result.best_errors, reverse=True)
    for trial in result.trials:
        assert 1e-5 <= trial.values["rate"] <= 1
        assert trial.values["units"] in range(128, 513)


def test_children_are_means_of_two_of_the_top_half_which_is_not_tried_again():
    generations = []

    def distances(individuals):
        generations.append([each["x"] for each in individuals])
        return generations[-1]

    search({"x": Range(0, 1)}, distances, SearchSettings(generations=2, mutation_rate=0))
    first, children = generations
    top = sorted(first)[:10]
    means = np.array([(a + b) / 2 for a in top for b in top if a != b])
    assert len(first) == 20
    assert 5 <= len(children) <= 10
    assert all(np.abs(means - child).min() < 1e-5 for child in children)


def test_a_swarm_without_acceleration_stays_where_it_began():
    result = search(SPACE, errors_of, SearchSettings("pso", cognitive=0, social=0))
    assert {trial.generation for trial in result.trials} == {1}


@both_methods
def test_stops_when_the_gain_is_small(method):
    result = search(SPACE, lambda individuals: [0.0] * len(individuals), SearchSettings(method, patience=3))
    assert len(result.best_errors) == 4


@both_methods
def test_an_interrupted_search_resumes_to_the_same_result(method, tmp_path):
    settings, journal, tried = SearchSettings(method, generations=6), tmp_path / "work" / "search.json", []

    def counted(individuals):
        tried.extend(individuals)
        return errors_of(individuals)

    def interrupted(individuals):
        if len(tried) > 30:
            raise KeyboardInterrupt
        return counted(individuals)

    with pytest.raises(KeyboardInterrupt):
        search(SPACE, interrupted, settings, 3, journal)
    resumed = search(SPACE, counted, settings, 3, journal)
    assert resumed == search(SPACE, errors_of, settings, 3)
    assert len(tried) == len(resumed.trials)


@given(st.floats(1e-9, 1e6), st.floats(0, 1e6), st.floats(0, 1), st.sampled_from(["linear", "log"]))
def test_a_range_holds_its_values(low, length, share, scale):
    assert low <= Range(low, low + length, scale).at(share) <= low + length


@pytest.mark.parametrize("span", [(2, 1, "linear"), (0, 1, "log"), (0, np.inf, "linear"), (np.nan, 1, "log")])
def test_an_impossible_range_is_refused(span):
    with pytest.raises(msgspec.ValidationError, match="range"):
        msgspec.convert(dict(zip(("low", "high", "scale"), span, strict=True)), Range)
