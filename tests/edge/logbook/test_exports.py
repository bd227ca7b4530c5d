import csv
import json
import os
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from cottonscout.exports import FORMATS, export
from cottonscout.exports.report.charts import plot
from cottonscout.exports.report.leaves import Point
from cottonscout.logbook import LogError
from cottonscout.position import Position

GRADES = (5, 20, 40)
MARKUP = '<b>[red]</b> "{{ 1+1 }}" </style><script>document.title = 1</script>'
SOUTH_WEST = Position(-12.5, -45.25, "gps")


def table(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, delimiter=delimiter))


def test_csv_is_as_excel_wants_it(add, log, tmp_path):
    log.set_note(add("wilt", field="खेत", position=SOUTH_WEST).id, 'a, "b"\nc')
    export(log, "csv", out := tmp_path / "a.csv", GRADES)
    assert out.read_bytes().startswith(b"\xef\xbb\xbftime,")
    expected = {"time": "2026-07-06 08:00:00", "time_zone": "UTC+05:30", "field": "खेत", "note": 'a, "b"\nc'}
    expected |= {"latitude": "-12.5", "p_wilt": "0.9", "weak_evidence": "yes", "severity_percent": ""}
    assert expected.items() <= table(out)[0].items()
    export(log, "csv", out, GRADES, overwrite=True, decimal_comma=True)
    assert table(out, ";")[0]["latitude"] == "-12,5"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "3-4", "007", "1e5"])
def test_what_a_spreadsheet_would_compute_stays_text(add, log, tmp_path, text):
    log.set_note(add(field=text, scout=text).id, text)
    export(log, "csv", tmp_path / "a.csv", GRADES)
    [row] = table(tmp_path / "a.csv")
    assert row["field"] == row["scout"] == row["note"] == f"'{text}"


def test_geojson_has_longitude_first_and_keeps_records_with_no_position(add, log, tmp_path):
    add("spot", 7, position=SOUTH_WEST), add(hours=1), add(field="South")
    assert export(log, "geojson", tmp_path / "a.geojson", GRADES, field="North") == 2
    placed, unplaced = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert placed["geometry"] == {"type": "Point", "coordinates": [-45.25, -12.5]}
    assert (placed["properties"]["condition"], unplaced["geometry"]) == ("spot", None)


def test_train_reads_the_dataset_of_checked_photos(add, log, tmp_path, bundle):
    reading = pytest.importorskip("cottonscout_trainer.data.reading")
    add("spot")
    with pytest.raises(LogError, match="no leaf has been confirmed"):
        export(log, "dataset", tmp_path / "data", GRADES)
    labels = {add("healthy").id: "healthy", add("healthy").id: "spot", add("unsure").id: "jassid"}
    for record_id, label in labels.items():
        log.correct(record_id, label, new=True)
    log.delete([log.correct(add().id, "wilt").id])
    export(log, "dataset", tmp_path / "data", GRADES)
    dataset = reading.read_dataset(tmp_path / "data")
    assert {sample.path.stem: min(sample.allowed) for sample in dataset.samples} == labels
    assert (dataset.crop, dataset.classes[:2]) == ("cotton", bundle.manifest.classes[:2])


@pytest.mark.parametrize("kind", FORMATS)
def test_no_export_overwrites_unasked_or_ever_replaces_the_log_or_a_folder(add, log, tmp_path, kind):
    log.correct(add().id, "spot")
    (mine := tmp_path / "mine").write_text("mine")
    for out, overwrite in ((mine, False), (log.path, True), (tmp_path, True)):
        with pytest.raises(LogError, match=r"already exists|the log itself|a folder"):
            export(log, kind, out, GRADES, overwrite=overwrite)
    assert (mine.read_text(), log.count()) == ("mine", 1)


@pytest.mark.parametrize("kind", FORMATS)
def test_an_interrupted_export_leaves_the_old_file_and_no_litter(add, log, tmp_path, kind):
    def interrupted(items, total, doing):
        yield next(iter(items))
        raise KeyboardInterrupt

    log.correct(add().id, "spot")
    (old := tmp_path / "old").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        out = tmp_path / "new" if kind == "dataset" else old
        export(log, kind, out, GRADES, overwrite=True, progress=interrupted)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


def test_the_plot_has_north_up_one_scale_and_no_stray_position():
    corner, north, east, stray = (60, 10), (60.001, 10), (60, 10.002), (0, 0)
    found = plot(
        [Point(*at, name, False) for name, at in zip("abcd", (corner, north, east, stray), strict=True)]
    )
    dots = {name: (x, y) for x, y, name, _ in found.dots}
    length = 111.2 * found.scale_length / found.scale_m
    assert dots["a"][1] - dots["b"][1] == pytest.approx(length, abs=1)
    assert dots["c"][0] - dots["a"][0] == pytest.approx(length, abs=1)
    assert (found.far, "d" in dots) == (1, False)


def test_the_report_of_one_walk_ends_at_that_walk(add, log, tmp_path):
    add("spot", 5), add("wilt", hours=48), add(field="South")
    export(log, "html", tmp_path / "a.html", GRADES, walk=log.walks("North")[0])
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "Spot" in page
    assert not any(word in page for word in ("Wilt", "South", "8 Jul"))


PROBE = """<iframe src="report.html" width="360"></iframe><script>
onload = () => { const page = frames[0].document, all = (what) => [...page.querySelectorAll(what)];
document.body.textContent = encodeURIComponent(JSON.stringify({
  text: page.body.innerText, scripts: all("script").length, marks: all(".plot > path[transform]").length,
  photos: all("img").map((image) => image.naturalWidth), lines: all("polyline").length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  loaded: frames[0].performance.getEntriesByType("resource").length })) }</script>"""


def test_the_report_in_a_browser_at_a_phones_width(add, log, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium")
    add(field=MARKUP), add(field="W" * 80), add("unsure", field=None)
    for step, said in enumerate(("healthy", "spot", "wilt", "unsure")):
        record = add(
            said, field=MARKUP, scout=MARKUP, hours=48, position=Position(21 + step / 1e3, 79, "gps")
        )
    log.set_note(record.id, MARKUP)
    export(log, "html", tmp_path / "report.html", GRADES)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update allow-file-access-from-files dump-dom" + " no-sandbox" * (
        not os.geteuid()
    )
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, (tmp_path / "probe.html").as_uri()], capture_output=True, timeout=180)
    seen = json.loads(unquote(dom.stdout.decode().partition("<body>")[2].partition("</body>")[0]))

    text = seen.pop("text")
    assert text.count(MARKUP) == 4
    assert all(
        part in text for part in ("67%", "50–75%", "weak evidence", "Seen on few photos", "Yellow patches")
    )
    assert seen == {"scripts": 0, "marks": 4, "photos": [96] * 6, "lines": 3, "overflow": 0, "loaded": 0}
