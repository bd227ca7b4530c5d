import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout.logbook import wording
from cottonscout.logbook.statistics import Incidence, change, disease_index, grade, wilson
from cottonscout.logbook.summary import summarise_fields, summarise_walk

GRADES = (5, 20, 40)
counts = st.integers(0, 500)
incidences = st.builds(
    lambda sick, well, unsure: Incidence(sick, sick + well, unsure), counts, counts, counts
)


@given(counts, st.integers(1, 500))
def test_the_interval_agrees_with_scipy(count, more):
    stats = pytest.importorskip("scipy.stats")
    expected = stats.binomtest(count, count + more).proportion_ci(method="wilson")
    assert wilson(count, count + more) == pytest.approx([100 * end for end in expected], abs=1e-4)


@given(incidences)
def test_incidence_lies_within_both_its_ranges(incidence):
    for low, high in (incidence.interval, incidence.both_ways):
        assert 0 <= low <= high <= 100
        assert incidence.percent is None or low - 1e-9 <= incidence.percent <= high + 1e-9


@given(incidences, incidences, st.data())
def test_a_clear_change_stays_clear_however_the_unsure_leaves_turn_out(before, after, data):
    def settled(incidence):
        return Incidence(
            incidence.affected + data.draw(st.integers(0, incidence.unsure)), incidence.leaves, 0
        )

    if (found := change(before, after)) and found.clear:
        known = change(settled(before), settled(after))
        assert known.clear
        assert (known.points > 0) == (found.points > 0)
        assert change(after, before).clear


@pytest.mark.parametrize(
    ("after", "clear"),
    [(Incidence(8, 40, 0), False), (Incidence(16, 40, 0), True), (Incidence(16, 40, 40), False)],
)
def test_change_is_clear_only_beyond_chance(after, clear):
    assert change(Incidence(4, 40, 0), after).clear == clear


def test_grades_include_their_upper_boundary():
    assert [grade(severity, GRADES) for severity in (0, 5, 5.1, 20, 40, 40.1, 100)] == [1, 1, 2, 2, 3, 4, 4]


@given(st.dictionaries(st.floats(0, 100), st.integers(1, 50), min_size=1), counts)
def test_the_index_is_the_textbook_sum(severities, healthy):
    leaves = [severity for severity, count in severities.items() for _ in range(count)]
    points = sum(1 + sum(severity > edge for edge in GRADES) for severity in leaves)
    incidence = Incidence(len(leaves), len(leaves) + healthy, 3)
    assert disease_index(severities, incidence, GRADES) == pytest.approx(
        100 * points / incidence.answered / 4
    )


def test_only_samples_of_the_field_count(add, log):
    for said in ("healthy", "healthy", "wilt", "unsure", "unsure", "retake", "not_crop"):
        add(said)
    add("spot", 4), add("spot", 30), add("spot", 90, kind="spot_check"), add("unsure", kind="spot_check")
    add("spot", 90, field=None)
    log.delete([add("spot", 90).id])

    [field] = summarise_fields(log, GRADES)
    summary = field.latest
    assert (summary.samples, summary.healthy, summary.spot_checks, summary.refused) == (7, 2, 2, 2)
    spot, wilt = summary.findings
    assert (spot.incidence, spot.mean_severity, spot.disease_index) == (Incidence(2, 5, 2), 17, 20)
    assert (spot.spot_checks, spot.weak) == (1, False)
    assert (wilt.mean_severity, wilt.disease_index, wilt.weak) == (None, None, True)
    assert wording.headline(summary) == (
        "3 of 5 leaves with an answer affected: 60% (95% interval 23–88%). "
        "With 2 unsure counted both ways: 43–71%."
    )
    assert summarise_fields(log, (50,))[0].latest.findings[0].disease_index == 20
    assert summarise_fields(log, (1, 2, 3))[0].latest.findings[0].disease_index == 40


def test_a_persons_word_counts_and_is_not_weak(add, log):
    for said in ("unsure", "wilt", "retake"):
        log.correct(add(said).id, "wilt")
    [finding] = summarise_walk(log, GRADES, log.walks()[0]).findings
    assert (finding.incidence, finding.weak) == (Incidence(3, 3, 0), False)


def test_a_walk_of_unsure_leaves_is_not_a_healthy_walk(add, log):
    add("unsure")
    summary = summarise_fields(log, GRADES)[0].latest
    assert (summary.affected.percent, summary.affected.both_ways) == (None, (0, 100))
    assert "all unsure" in wording.headline(summary)


def test_change_is_since_the_last_walk_with_samples(add, log):
    add("spot", 9), add()
    add("wilt", hours=48, kind="spot_check")
    add(hours=96), add(hours=96)
    add("wilt", hours=144, kind="spot_check")
    [field] = summarise_fields(log, GRADES)
    assert [(f.info.name, f.incidence.affected, f.change.points) for f in field.latest.findings] == [
        ("spot", 0, -50)
    ]
    assert field.pooled.affected == Incidence(1, 4, 0)
    assert summarise_walk(log, GRADES, field.latest.walk).to_dict() == field.latest.to_dict()
