import pytest

from cottonscout.logbook import Logbook, LogError
from cottonscout.position import Fix

WEEK = 7 * 24
UNVERIFIED = "unverified_clock"


def test_a_walk_is_one_field_on_one_outing(add, log):
    first, after_lunch, elsewhere, next_week = add(), add(hours=5), add(field="South"), add(hours=WEEK)
    assert first.walk == after_lunch.walk
    assert len({first.walk, elsewhere.walk, next_week.walk}) == 3
    assert log.fields() == ["North", "South"]


def test_a_field_typed_another_way_is_the_same_field(add, log):
    assert add(field="Café  Nord").walk == add(field=" cafe\u0301 NORD\n").walk
    assert log.fields() == ["Café Nord"]


@pytest.mark.parametrize(("hours", "source"), [(0.5, "gps"), (-0.5, UNVERIFIED), (-56 * 8760, UNVERIFIED)])
def test_a_walk_resumes_after_a_power_cut_whatever_the_clock_says(add, hours, source):
    before = add()
    with Logbook() as restarted:
        after = add(hours=hours, source=source, to=restarted)
        walk = restarted.current_walk("North", Fix(after.time, source))
    assert after.walk == before.walk == walk.id
    assert walk.started == before.time


def test_the_next_capture_after_ending_a_walk_begins_another(add, log):
    first = add()
    log.end_walk("North")
    assert log.current_walk("North", Fix(first.time, "gps")) is None
    assert [first.walk, add(hours=0.1).walk] == [walk.id for walk in log.walks()]


@pytest.mark.parametrize(("source", "walks"), [("clock", 1), (UNVERIFIED, 2)])
def test_quitting_ends_a_walk_only_if_the_clock_cannot_tell(add, log, source, walks):
    first = add(source=source)
    log.leave("North", Fix(first.time, source))
    second = add(hours=-0.1, source=source)
    assert len(log.walks()) == walks
    assert log.walks()[-1].id == second.walk


def test_gps_time_arriving_late_dates_the_walk(add, log):
    add(source=UNVERIFIED)
    assert not log.walks()[0].dated
    timed = add(hours=WEEK)
    [walk] = log.walks()
    assert (walk.dated, walk.started, log.count(walk=walk)) == (True, timed.time, 2)


def test_leaves_taken_before_the_first_fix_do_not_stay_in_last_weeks_walk(add, log):
    last_week = add()
    assert add(hours=0.1, source=UNVERIFIED).walk == last_week.walk
    add(hours=WEEK)
    assert [log.count(walk=walk) for walk in log.walks()] == [1, 2]


def test_photos_go_to_walks_by_their_own_times_in_any_order(add, log):
    for hours in (0, 10, WEEK, 5):
        add(hours=hours, source="photo")
    assert [log.count(walk=walk) for walk in log.walks()] == [3, 1]


def test_renaming_joins_two_fields_only_when_asked(add, log):
    add(), add(field="Nroth", hours=WEEK)
    with pytest.raises(LogError, match="already a field"):
        log.rename_field("Nroth", "North")
    with pytest.raises(LogError, match="no field 'West'"):
        log.rename_field("West", "East")
    log.rename_field("Nroth", "North", merge=True)
    log.rename_field("north", "NORTH")
    assert [record.field for record in log.records()] == ["NORTH", "NORTH"]


def test_moved_records_join_the_walk_of_their_time(add, log):
    there, later = add(field="South"), add(field="South", hours=WEEK)
    log.end_walk("South")
    record = add(hours=1)
    assert log.move([record.id], "south")[0].walk == there.walk
    assert log.fields() == ["South"]
    assert log.move([record.id], log.walk(later.walk[:8]))[0].walk == later.walk
    assert log.move([record.id], None) == list(log.records(""))
