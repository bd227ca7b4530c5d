"""`train` from photos to a bundle that converts and diagnoses, on drawn leaves."""

import csv
import json
import os
import re
import shutil
import subprocess

import pytest
from PIL import Image, ImageOps

from cottonscout import Diagnoser
from cottonscout.bundle import Bundle
from cottonscout.drawn import draw_leaf
from cottonscout_trainer.pipeline import run_folder, stages

TINY = ("--recipe", "hybrid-ga", "--quick")


@pytest.fixture(scope="module")
def trained(tiny_recipe, drawn_photos, run_cli, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COTTONSCOUT_HOME", str(out.parent / "home"))
        result = run_cli("train", drawn_photos, *TINY, "--out", out)
    assert result.exit_code == 0, result.output
    return out


def report_of(out):
    return json.loads((out / "report.json").read_text())


def split_of(out):
    with (out / "split.csv").open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def test_train_then_convert_then_diagnose(trained, run_cli, tmp_path):
    model = shutil.copytree(trained, tmp_path / "moved")
    converted = run_cli("convert", model, "--to", "tflite")
    assert converted.exit_code == 0, converted.output
    looks = {"healthy": "plain", "ring_spot": "ringed", "mildew": "powdery"}
    for name, look in looks.items():
        Image.fromarray(draw_leaf(999, look).photo).save(tmp_path / f"{name}.png")
    result = run_cli("diagnose", *(tmp_path / f"{name}.png" for name in looks), "--model", model, "--json")
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [max(one["probabilities"], key=one["probabilities"].get) for one in answers] == list(looks)
    assert answers[-1]["label"] == "mildew"


def test_the_reports_figure_is_what_the_engine_gives(trained):
    val = [row for row in split_of(trained) if row["split"] == "val"]
    diagnoser = Diagnoser(trained)
    right = [diagnoser.diagnose(row["path"]).likeliest == row["label"] for row in val]
    (evaluation,) = report_of(trained)["evaluations"]
    assert (evaluation["split"], evaluation["photos"], evaluation["leaky"]) == ("val", 6, False)
    assert evaluation["accuracy"] == sum(right) / 6
    assert diagnoser.spec.measured["val_accuracy"] == round(sum(right) / 6, 4)
    assert diagnoser.spec.calibration.temperature != 1
    assert diagnoser.spec.input_size == 48


def test_a_finished_run_is_not_fitted_again_but_takes_new_guide_text(
    trained, tiny_recipe, drawn_photos, run_cli, tmp_path
):
    out, fits = shutil.copytree(trained, tmp_path / "out"), len(tiny_recipe.jobs)
    (tmp_path / "classes.toml").write_text('crop = "okra"\n[ring_spot]\nsigns = "Rings."\n')
    moved = shutil.copytree(drawn_photos, tmp_path / "leaves")
    assert run_cli("train", moved, *TINY, "--out", out, "--classes", tmp_path / "classes.toml").exit_code == 0
    manifest = Bundle.open(out).manifest
    assert len(tiny_recipe.jobs) == fits
    assert (manifest.crop, manifest.class_info("ring_spot").signs) == ("okra", "Rings.")
    assert manifest.class_names == Bundle.open(trained).manifest.class_names


def test_another_model_is_replaced_only_when_asked_and_an_interruption_loses_nothing(
    trained, tiny_recipe, drawn_photos, run_cli, tmp_path, monkeypatch
):
    out = shutil.copytree(trained, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    (tmp_path / "settings.toml").write_text("size = 32")
    command = ("train", drawn_photos, *TINY, "--out", out, "--settings", tmp_path / "settings.toml")
    refused = run_cli(*command)
    assert refused.exit_code == 1
    assert "--overwrite" in refused.stderr

    def press_ctrl_c(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(stages, "package", press_ctrl_c)
        assert run_cli(*command, "--overwrite").exit_code == 130
    assert Diagnoser(out).bundle.id == Bundle.open(trained).id
    checkpoint = tiny_recipe.jobs[-1].work / "head.npy"
    written = checkpoint.stat().st_mtime_ns

    assert "Resuming" in run_cli(*command, "--overwrite").stderr
    assert checkpoint.stat().st_mtime_ns == written
    assert Diagnoser(out).spec.input_size == 32
    assert (out / "notes.txt").read_text() == "mine"


def test_folders_that_are_not_a_runs_are_left_alone(trained, drawn_photos, run_cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for out, cause in [
        (tmp_path, "holds files"),
        (tmp_path / "thesis.txt", "a file"),
        (drawn_photos / "m", "inside"),
    ]:
        result = run_cli("train", drawn_photos, *TINY, "--out", out)
        assert (result.exit_code, cause in result.stderr) == (1, True), result.output
    assert list(tmp_path.iterdir()) == [tmp_path / "thesis.txt"]
    with run_folder.claim(trained):
        assert "another run" in run_cli("train", drawn_photos, *TINY, "--out", trained).stderr


def test_a_kept_leak_is_marked_and_folds_never_see_what_they_score(
    tiny_recipe, drawn_photos, run_cli, tmp_path
):
    rows = ["path,label,source,split"]
    for photo in sorted(drawn_photos.glob("*/*.jpg")):
        number = int(photo.stem)
        source = "south" if number % 2 or photo.parent.name == "mildew" else "north"
        rows.append(f"{photo},{photo.parent.name},{source},{'test' if number == 9 else 'train'}")
        if number == 0:
            ImageOps.mirror(Image.open(photo)).save(tmp_path / f"{photo.parent.name}.png")
            rows.append(f"{photo.parent.name}.png,{photo.parent.name},{source},val")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    tiny_recipe.jobs.clear()
    out = tmp_path / "out"
    result = run_cli(
        "train", tmp_path / "labels.csv", *TINY, "--out", out, "--keep-split", "--leave-source-out"
    )
    assert result.exit_code == 0, result.output

    val, left_out = report_of(out)["evaluations"]
    assert (val["leaky"], left_out["leaky"], Bundle.open(out).manifest.leaky) == (True, False, True)
    assert "LEAKY" in result.stdout
    assert (left_out["photos"], left_out["verdicts"]["untaught_diagnosed"]["count"]) == (30, 10)
    whole, without_north, without_south = tiny_recipe.jobs
    assert (whole.held_out, without_north.held_out) == (False, True)
    assert {s.source for s in without_north.train.samples + without_north.val.samples} == {"south"}
    assert without_south.train.class_names == ("healthy", "ring_spot")
    assert not [
        s for job in tiny_recipe.jobs for s in job.train.samples + job.val.samples if s.path.stem == "9"
    ]

    again = run_cli(
        "train", tmp_path / "labels.csv", *TINY, "--out", out, "--keep-split", "--leave-source-out", "--test"
    )
    assert again.exit_code == 0
    assert len(tiny_recipe.jobs) == 3
    assert [one["split"] for one in report_of(out)["evaluations"]] == ["val", "test", "source left out"]


def test_evaluate_knows_the_photos_that_the_model_was_trained_on(trained, drawn_photos, run_cli):
    everything = run_cli("evaluate", drawn_photos, "--model", trained, "--json")
    held_out = run_cli("evaluate", trained / "split.csv", "--model", trained, "--json")
    assert "trained on 24 of these" in everything.stderr
    assert json.loads(everything.stdout)["leaky"] is True
    figures = json.loads(held_out.stdout)
    assert (figures["leaky"], figures["photos"]) == (False, 6)
    assert figures["classes"] == report_of(trained)["evaluations"][0]["classes"]


def test_evaluate_scores_masks_negatives_and_untaught_conditions(trained, run_cli, tmp_path):
    for seed, look in enumerate(["plain", "powdery", "angular", "powdery", "powdery"], 500):
        leaf = draw_leaf(seed, look, 192, 144)
        Image.fromarray(leaf.photo).save(tmp_path / f"{seed}.jpg")
        Image.fromarray(leaf.mask).save(tmp_path / f"{seed}.png")
    (tmp_path / "bad.jpg").write_text("not a photo")
    (tmp_path / "night").mkdir()
    Image.new("RGB", (64, 64)).save(tmp_path / "night" / "1.jpg")
    (tmp_path / "a.csv").write_text(
        "path,label\n500.jpg,Healthy\n501.jpg,not:healthy\n502.jpg,<b>blight\nbad.jpg,mildew"
    )
    (tmp_path / "m.csv").write_text(
        "path,mask,source,marks\n503.jpg,503.png,x,leaf+lesion\n504.jpg,504.png,y,leaf"
    )
    page = tmp_path / "page.html"
    extras = ("--masks", tmp_path / "m.csv", "--negatives", tmp_path / "night", "--report", page)
    result = run_cli("evaluate", tmp_path / "a.csv", "--model", trained, "--json", *extras)

    figures = json.loads(result.stdout)
    assert result.exit_code == 1
    assert "bad.jpg" in figures["errors"][0]
    assert "does not know <b>blight" in result.stderr
    assert (figures["accuracy"], figures["classes"]["accuracy"]["count"]) == (1, 2)
    assert figures["diseased_as_healthy"] == 0
    assert figures["masks"]["x"]["leaf"]["iou"]["value"] > 0.8
    assert figures["masks"]["x"]["lesion"]["dice"]["value"] > 0.5
    assert figures["masks"]["y"]["lesion"]["dice"]["value"] is None
    assert {name: one["value"] for name, one in figures["others_diagnosed"].items()} == {
        "night": 0,
        "x": 1,
        "y": 1,
    }
    assert "&lt;b&gt;blight" in page.read_text()
    assert "<b>blight" not in page.read_text()


@pytest.mark.parametrize(
    ("label", "split", "cause"), [("rust", "all", "does not know rust"), ("mildew", "test", "no splits")]
)
def test_evaluate_refuses_what_it_cannot_score(trained, drawn_photos, run_cli, tmp_path, label, split, cause):
    (tmp_path / "a.csv").write_text(f"path,label\n{drawn_photos}/mildew/0.jpg,{label}")
    result = run_cli("evaluate", tmp_path / "a.csv", "--model", trained, "--split", split)
    assert (result.exit_code, cause in result.stderr) == (1, True)


def test_every_picture_of_the_report_shows_in_a_browser_with_nothing_beside_it(trained, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("needs chromium")
    # The page forbids scripts, so a frame around it does the looking.
    shutil.copy(trained / "report.html", tmp_path)
    look = "[...frames[0].document.images].map(image => image.naturalWidth > 0).join()"
    (tmp_path / "frame.html").write_text(
        f'<iframe src="report.html" onload="document.title = {look}"></iframe>'
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    page = subprocess.run(
        [*command, (tmp_path / "frame.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    shown = re.search("<title>(.*)</title>", page.stdout)[1].split(",")
    assert len(shown) >= 4
    assert set(shown) == {"true"}
