from datetime import datetime, timedelta, timezone

import pytest
from click.testing import CliRunner

from cottonscout.cli import main
from cottonscout.diagnosis import Diagnosis
from cottonscout.drawn import draw_leaf
from cottonscout.logbook import Logbook
from cottonscout.logbook.entries import capture_entry
from cottonscout.position import Fix

MORNING = datetime(2026, 7, 6, 8, tzinfo=timezone(timedelta(hours=5, minutes=30)))


@pytest.fixture(scope="session")
def bundle(make_bundle):
    """Its classes are healthy, spot (measured by area) and wilt (weak evidence)."""
    return make_bundle()


@pytest.fixture(scope="session")
def leaf():
    return draw_leaf(1, "ringed", 96, 72)


@pytest.fixture(scope="session")
def answer(bundle, leaf):
    """Makes a diagnosis: of a class, or with the verdict `unsure`, `retake` or `not_crop`."""

    def make(said="healthy", severity=None, tier="careful"):
        names = bundle.manifest.class_names
        top = said if said in names else "healthy"
        probabilities = {name: 0.9 if name == top else 0.05 for name in names}
        verdict = "diagnosed" if said in names else said
        return Diagnosis(verdict, probabilities, severity, tier, bundle.id, 12.5, mask=leaf.mask)

    return make


@pytest.fixture(scope="session")
def entry(answer, leaf):
    def make(said="healthy", severity=None, hours=0, source="gps", position=None):
        fix = Fix(MORNING + timedelta(hours=hours), source, position)
        return capture_entry(answer(said, severity), leaf.photo, fix)

    return make


@pytest.fixture
def log(home):
    with Logbook() as opened:
        yield opened


@pytest.fixture
def add(log, entry, bundle):
    def add_one(*answer, field="North", kind="sample", scout="", to=log, **when):
        return to.add([entry(*answer, **when)], bundle, field, scout, kind)[0]

    return add_one


@pytest.fixture(scope="session")
def contents():
    """All that a log holds, for comparing."""

    def read(log):
        entries = sorted(map(log.entry, log.records(deleted=None)), key=lambda entry: entry.record.id)
        return entries, log.walks(), log.catalogue().models

    return read


@pytest.fixture
def run():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, ["log", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
