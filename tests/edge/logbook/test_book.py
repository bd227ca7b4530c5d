import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image

from cottonscout.logbook import Logbook, LogError
from cottonscout.logbook.entries import PHOTO_SIDE, capture_entry, entry_mask, entry_photo, file_entry
from cottonscout.masks import severity_percent
from cottonscout.position import Position, clock_fix


@pytest.fixture
def photo(tmp_path, leaf):
    path = tmp_path / "leaf.jpg"
    Image.fromarray(leaf.photo).save(path)
    return path


def test_a_record_comes_back_whole_without_its_bundle(add, log, leaf):
    saved = add("spot", 12.34, position=Position(21.1, 79.05, "gps", 4.0), scout="Scout 1")
    with Logbook() as again:
        entry = again.entry(again.get(saved.short_id.upper()))
        assert again.catalogue().info("wilt").evidence == "weak"
    assert entry.record == saved
    assert (saved.label, saved.severity_percent, saved.field, saved.scout) == (
        "spot",
        12.3,
        "North",
        "Scout 1",
    )
    assert entry.record.time.isoformat() == "2026-07-06T08:00:00+05:30"
    assert np.array_equal(entry_mask(entry), leaf.mask)
    assert np.abs(entry_photo(entry).astype(int) - leaf.photo).mean() < 8


def test_a_large_frame_is_stored_reduced(answer):
    entry = capture_entry(answer(), np.zeros((3001, 4001, 3), np.uint8), clock_fix())
    assert PHOTO_SIDE / 2 <= max(entry_photo(entry).shape) <= PHOTO_SIDE


def test_a_stored_photo_carries_no_metadata(answer, leaf, photo):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private"
    Image.fromarray(leaf.photo).save(photo, exif=exif)
    assert not Image.open(io.BytesIO(file_entry(answer(), leaf.photo, photo).photo)).getexif()


def test_a_file_and_its_copy_are_one_leaf_that_keeps_its_correction(log, bundle, answer, leaf, photo):
    copy = photo.with_name(os.fsdecode(b"copy \xff.jpg"))
    copy.write_bytes(photo.read_bytes())
    first, twin = log.add([file_entry(answer("spot"), leaf.photo, p) for p in (copy, photo)], bundle, "North")
    log.correct(first.id, "wilt")
    [again] = log.add([file_entry(answer("healthy", tier="fast"), leaf.photo, photo)], bundle, "South")
    assert first.id == twin.id == again.id
    assert (log.count(), again.label, again.answer.label, again.field) == (1, "wilt", "spot", "North")


def test_a_file_diagnosed_again_takes_the_new_answer_and_a_missing_field(log, bundle, answer, leaf, photo):
    log.add([file_entry(answer("unsure", tier="fast"), leaf.photo, photo)], bundle)
    log.add([file_entry(answer("spot"), leaf.photo, photo)], bundle, "North")
    assert [(r.label, r.answer.tier, r.field) for r in log.records()] == [("spot", "careful", "North")]


def test_a_deleted_file_stays_deleted_until_restored(log, bundle, answer, leaf, photo):
    entry = file_entry(answer(), leaf.photo, photo)
    log.delete([log.add([entry], bundle)[0].id])
    assert log.add([entry], bundle)[0].deleted
    assert (log.count(), log.count(deleted=True)) == (0, 1)
    log.restore([entry.record.id])
    assert log.count() == 1


def test_a_correction_brings_the_severity_that_its_class_has(add, log, leaf):
    record = add("unsure")
    severities = [
        log.correct(record.id, label).severity_percent for label in ("SPOT", "Wilt", "healthy", None)
    ]
    assert severities == [round(severity_percent(leaf.mask), 1), None, 0, None]
    assert log.get(record.id).review is None


def test_an_unknown_class_must_be_meant(add, log):
    first, second = add(), add()
    with pytest.raises(LogError, match="'healthy', 'spot', 'wilt'"):
        log.correct(first.id, "sopt")
    with pytest.raises(LogError, match="cannot name a class"):
        log.correct(first.id, "a|b", new=True)
    assert log.correct(first.id, "Jassid damage", new=True).label == "jassid_damage"
    assert log.correct(second.id, "jassid-damage").label == "jassid_damage"


def test_one_wrong_id_changes_nothing(add, log):
    with pytest.raises(LogError, match="no record"):
        log.delete([add().id, "zz"])
    assert log.count() == 1


def test_an_id_must_name_one_record(log, entry, bundle):
    starts = [record.id[0] for record in log.add([entry() for _ in range(17)], bundle)]
    with pytest.raises(LogError, match="several records"):
        log.get(max(starts, key=starts.count))
    with pytest.raises(LogError, match="no record"):
        log.get("")


def test_history_pages_in_order_of_time(add, log):
    late, early, middle = (add(hours=hours) for hours in (3, 1, 2))
    loose = add(hours=4, field=None)
    assert list(log.records("north")) == [early, middle, late]
    assert list(log.records(limit=2, offset=1, newest_first=True)) == [late, middle]
    assert list(log.records("")) == [loose]


def test_threads_share_a_log(add, log):
    with ThreadPoolExecutor(4) as pool:
        records = list(pool.map(lambda _: add(), range(20)))
    assert (log.count(), len({record.walk for record in records})) == (20, 1)


def test_reading_the_log_loads_no_image_library():
    code = (
        "import sys, cottonscout.logbook.summary, cottonscout.cli.log_text;"
        "assert not {'numpy', 'cv2', 'PIL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
