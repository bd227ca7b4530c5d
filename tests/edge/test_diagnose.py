import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from cottonscout.cli import main
from cottonscout.logbook import Logbook

KEYS = {"source", "verdict", "label", "confidence", "probabilities", "severity_percent", "tier", "latency_ms"}


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle()


@pytest.fixture
def diagnose(bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(
            main, ["diagnose", "--model", str(bundle.folder), *arguments], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return [json.loads(line) for line in result.stdout.splitlines()] if "--json" in arguments else result

    return run


@pytest.fixture
def photo(tmp_path, paint_leaf):
    def save(name, frame=None, **leaf):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(paint_leaf(**leaf) if frame is None else frame).save(
            tmp_path / name, compress_level=0
        )
        return name

    return save


def logged():
    with Logbook() as log:
        return list(log.records())


def test_json_comes_in_input_order_and_bad_input_stops_nothing(diagnose, photo):
    names = [photo("z.jpg", spot=0.25), "empty.jpg", "gone.jpg", "nothing", photo("a.png", wilt=0.25)]
    Path("empty.jpg").touch()
    Path("nothing").mkdir()
    lines = diagnose(*names, "--json", status=1)
    assert [line["source"] for line in lines] == names
    assert [line.get("label") for line in lines] == ["spot", None, None, None, "wilt"]
    assert lines[0].keys() >= KEYS and lines[0]["tier"] == "careful"
    for line, cause in zip(lines[1:4], ("empty", "No such file", "no photos"), strict=True):
        assert line.keys() == {"source", "error"} and cause in line["error"]
    assert {record.id for record in logged()} == {lines[0]["record"], lines[4]["record"]}


def test_a_long_batch_keeps_each_answer_with_its_photo(diagnose, photo):
    kinds = ["spot", "wilt", "wilt"] * 50
    for number, kind in enumerate(kinds):
        photo(f"walk/{number:03}.bmp", **{kind: 0.3}, left=5, top=5, side=60, size=(96, 72), seed=number)
    lines = diagnose("walk", "--json", "--tier", "fast", "--threads", "3", "--field", "North")
    assert [line["label"] for line in lines] == kinds
    records = {record.id: record for record in logged()}
    assert [records[line["record"]].label for line in lines] == kinds
    assert {record.field for record in records.values()} == {"North"}


def test_the_table_shows_each_verdict_with_its_advice(diagnose, photo, paint_leaf):
    both = paint_leaf(spot=0.25)
    both[..., 2] = both[..., 0]
    names = [
        photo("a.png", spot=0.25),
        photo("b.png", both),
        photo("c.png", both // 12),
        photo("d.png", side=0),
    ]
    result = diagnose(*names, "gone.jpg", status=1)
    rows = {line.split()[-1]: line.split()[:-1] for line in result.stdout.splitlines() if line}
    assert rows["a.png"][:2] == ["Spot", ">99%"] and float(rows["a.png"][2][:-1]) == pytest.approx(25, abs=2)
    assert (rows["b.png"], rows["c.png"], rows["d.png"]) == (
        ["Unsure"],
        ["Retake"],
        ["Not", "a", "cotton", "leaf"],
    )
    for words in ("Spot 50%", "Wilt * 50%", "Yellow patches.", "Seen on few photos.", "find more light"):
        assert words in result.stdout
    assert "gone.jpg" in result.stderr and "gone.jpg" not in result.stdout


def test_an_unfamiliar_leaf_is_given_no_percentage(diagnose, photo, make_bundle):
    wary = make_bundle(min_familiarity=0.5).folder
    lines = diagnose(photo("a.png", wilt=0.25), "--model", str(wary)).stdout.splitlines()
    assert lines[1].startswith("Unsure") and lines[2].endswith("Nearest: Wilt *")


def test_a_photo_given_in_place_of_a_command_gets_a_hint(diagnose, photo):
    result = CliRunner().invoke(main, [photo("a.png")])
    assert result.exit_code == 2 and "use `diagnose`" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_strange_name_stays_text(diagnose, photo):
    name = photo(os.fsdecode(b"caf\xe9\n\x1b[2J.png"))
    assert diagnose(name, "--json", "--masks", "masks")[0]["source"] == name
    assert len(diagnose(name).stdout.splitlines()) == 2
    assert "\x1b" not in diagnose(name).stdout


def test_masks_are_upright_and_written_whatever_the_verdict(diagnose, photo, paint_leaf):
    frame, exif = paint_leaf(spot=0.25), Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(frame)).save("turned.png", exif=exif)
    diagnose("turned.png", photo("ground.png", side=0), "--masks", "out/masks")
    truth = (frame[..., 1] > 150) * 1 + (frame[..., 0] > 150)
    assert np.mean(np.asarray(Image.open("out/masks/turned.png")) == truth) > 0.98
    assert not np.asarray(Image.open("out/masks/ground.png")).any()


def test_equal_stems_never_overwrite_each_other_even_across_runs(diagnose, photo):
    lines = diagnose(photo("a/leaf.png", spot=0.25), photo("a/leaf.bmp"), "--json", "--masks", "masks")
    lines += diagnose(photo("b/leaf.png", side=0), "--json", "--masks", "masks")
    assert lines[0]["mask"] == "masks/leaf.png"
    assert [np.asarray(Image.open(line["mask"])).max() for line in lines] == [2, 1, 0]
    diagnose("a", "b", "--masks", "masks")
    assert {str(path) for path in Path("masks").iterdir()} == {line["mask"] for line in lines}


def test_pictures_written_beside_the_photos_neither_replace_them_nor_pass_for_photos(diagnose, photo):
    before = Path(photo("walk/leaf.png", spot=0.25)).read_bytes()
    for _ in range(2):
        (line,) = diagnose("walk", "--json", "--masks", "walk")
    assert Path("walk/leaf.png").read_bytes() == before
    assert {str(path) for path in Path("walk").iterdir()} == {"walk/leaf.png", line["mask"]}


def test_explanations_and_masks_can_share_a_folder(diagnose, photo):
    pytest.importorskip("lime")
    (line,) = diagnose(photo("leaf.png", spot=0.1), "--json", "--explain", "out", "--masks", "out")
    assert (Image.open(line["explanation"]).mode, Image.open(line["mask"]).mode) == ("RGB", "P")


def test_says_when_a_model_has_no_masks(diagnose, photo, make_bundle):
    plain = str(make_bundle(outputs=["logits"]).folder)
    assert "gives no masks" in diagnose(photo("a.png"), "--model", plain, "--masks", "out", status=1).stderr


def test_no_log_leaves_the_home_untouched(diagnose, photo, home):
    assert "record" not in diagnose(photo("a.png"), "--json", "--no-log")[0]
    assert not list(home.iterdir())


def test_a_photo_counts_once_and_says_when_it_stays_in_another_field(diagnose, photo):
    assert "count once" in diagnose(photo("a.png"), photo("copy.png"), "--field", "North").stderr
    assert "another field" in diagnose("a.png", "--field", "South").stderr
    assert [record.field for record in logged()] == ["North"]


def test_prints_nothing_that_it_could_not_log(diagnose, photo, home):
    (home / "logbook.sqlite").write_text("not a database" * 100)
    result = diagnose(photo("a.png"), status=1)
    assert "damaged" in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["a.png", "--tier", "slow"],
        ["a.png", "--field", "N", "--no-log"],
        ["a.png", "--field", " "],
        ["a.png", "--masks", "a.png"],
    ],
)
def test_a_wrong_call_exits_with_2(diagnose, photo, arguments):
    photo("a.png")
    assert not diagnose(*arguments, status=2).stdout


def test_ctrl_c_ends_cleanly_with_every_printed_result_in_the_log(bundle, photo, tmp_path):
    names = [photo(f"{seed}.bmp", seed=seed) for seed in range(5)] * 4000
    command = [sys.executable, "-m", "cottonscout", "diagnose", "--json", "--model", bundle.folder, *names]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        first = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate(timeout=30)
    assert printed.count("\n") < len(names) / 2
    assert process.returncode == 1 and "Traceback" not in errors
    assert first["record"] in {record.id for record in logged()}
