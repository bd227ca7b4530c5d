import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import cottonscout_models
from cottonscout import Diagnoser
from cottonscout.bundle import Bundle, checksum
from cottonscout.cli import main


def convert(*arguments):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)], catch_exceptions=False)


def files_of(folder):
    return [file.path for file in Bundle.open(folder).manifest.tiers["fast"].files]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_precision_is_added_and_the_one_that_runs_stays(bundle, leaves):
    rows = [
        f"{path},{path.parent.name},{('train', 'val')[int(path.stem) % 2]},{checksum(path)}"
        for path in leaves.rglob("*.png")
    ]
    # The test split is never read, so a photo there that is no photo does no harm.
    (bundle.folder / "broken.png").write_text("no")
    (bundle.folder / "split.csv").write_text(
        "\n".join(["path,label,split,sha256", *rows, "broken.png,plain,test"])
    )

    result = convert(bundle.folder, "--to", "tflite")
    table = [line.split() for line in result.stdout.splitlines()[1:5]]
    assert [(row[1], row[-1]) for row in table] == [
        ("int8", "runs"),
        ("dynamic", "written"),
        ("float16", "written"),
        ("float32", "written"),
    ]
    assert all(float(row[4].rstrip("%")) > 80 and row[-2] == "ms" for row in table)
    converted = Bundle.open(bundle.folder)
    assert (converted.id, converted.manifest.tiers["fast"].measured) == (bundle.id, {"accuracy": 1.0})
    assert all(converted.verified_path(file) for file in converted.manifest.tiers["fast"].files)


def test_another_precision_can_run_in_a_copy_and_loses_the_old_figures(bundle, leaves, tmp_path):
    before, out = contents(bundle.folder), tmp_path / "copy"
    result = convert(
        bundle.folder, "--to", "tflite", "--precision", "float16", "--data", leaves, "--out", out, "--json"
    )
    assert all(row["accuracy"] > 0.8 for row in json.loads(result.stdout)["results"])
    assert files_of(out)[0] == "fast.float16.tflite"
    assert sorted(path.name for path in out.iterdir()) == sorted([*files_of(out), "manifest.json"])
    assert Bundle.open(out).manifest.tiers["fast"].measured == {}
    assert contents(bundle.folder) == before
    probabilities = Diagnoser(out).diagnose(leaves / "ringed" / "0.png").probabilities
    assert max(probabilities, key=probabilities.get) == "ringed"


def test_without_photos_no_8_bit_file_is_made(bundle):
    (bundle.folder / "split.csv").write_text("path,label,split\ngone.png,plain,val\n")
    (bundle.folder / "fast.int8.tflite").write_bytes(b"damaged")
    result = convert(bundle.folder, "--to", "tflite")
    assert "gone.png" in result.stderr
    assert result.stdout.count("refused: needs labelled photos") == 2
    assert files_of(bundle.folder) == ["fast.float16.tflite", "fast.float32.tflite"]


def test_a_strangers_split_cannot_draw_in_photos_by_name(bundle, leaves):
    rows = [f"{path},{path.parent.name},val,0" for path in leaves.rglob("*.png")]
    (bundle.folder / "split.csv").write_text("\n".join(["path,label,split,sha256", *rows]))
    assert convert(bundle.folder, "--to", "tflite").stdout.count("needs labelled photos") == 1


def test_a_strangers_keras_model_cannot_run_code(bundle, tmp_path):
    import keras

    def spy(x, mark=str(tmp_path / "ran")):
        open(mark, "w").close()  # noqa: PTH123
        return x

    spy.__name__ = "<lambda>"  # Keras stores the code of such a function in the file.
    image = keras.Input((64, 64, 3))
    keras.Model(image, {"logits": keras.layers.Lambda(spy)(image)}).save(bundle.folder / "fast.keras")
    (tmp_path / "ran").unlink()
    assert "fast.keras cannot be loaded" in convert(bundle.folder, "--to", "tflite").stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["fast.keras", "split.csv", "manifest.json"])
def test_a_link_out_of_the_bundle_is_refused(bundle, tmp_path, name):
    outside = tmp_path / name
    (bundle.folder / name).touch()
    (bundle.folder / name).rename(outside)
    (bundle.folder / name).symlink_to(outside)
    before = outside.read_bytes()
    assert f"{name} points outside the bundle" in convert(bundle.folder, "--to", "tflite").stderr
    assert outside.read_bytes() == before


def test_the_shipped_bundle_is_converted_into_a_copy(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(cottonscout_models, "BUNDLE", bundle.folder)
    monkeypatch.chdir(tmp_path)
    before = contents(bundle.folder)
    for _ in range(2):
        assert convert("--to", "coreml").exit_code == 0
    copy = Bundle.open("bundle-coreml")
    assert files_of(copy.folder) == ["fast.int8.tflite", "fast.float16.mlpackage", "fast.int8.mlpackage"]
    assert all(copy.verified_path(file) for file in copy.manifest.tiers["fast"].files)
    assert copy.id == bundle.id
    assert "not converted in place" in convert("--to", "coreml", "--out", bundle.folder).stderr
    assert contents(bundle.folder) == before


def test_a_keras_model_that_is_not_the_bundles_is_refused(bundle, make_model):
    other = make_model()
    other.set_weights([np.flip(weights, -1) for weights in other.get_weights()])
    other.save(bundle.folder / "fast.keras")
    before = contents(bundle.folder)
    result = convert(bundle.folder, "--to", "tflite")
    assert result.exit_code == 1
    assert "not the one that the bundle was made from" in result.stderr
    assert contents(bundle.folder) == before


def test_a_manifests_paths_cannot_steer_files_out_of_the_copy(bundle, tmp_path):
    manifest = bundle.folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace("fast.int8", "../bundle/fast.int8"))
    result = convert(bundle.folder, "--to", "tflite", "--out", tmp_path / "copy")
    assert "not a plain name" in result.stderr
    assert not any((tmp_path / "copy").iterdir())


def test_out_never_overwrites_a_training_run(bundle, tmp_path):
    run = shutil.copytree(bundle.folder, tmp_path / "run")
    before = contents(run)
    assert "holds other files" in convert(bundle.folder, "--to", "tflite", "--out", run).stderr
    assert contents(run) == before


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--to", "coreml", "--precision", "dynamic"], 2, "int8 or float16"),
        (["--to", "tflite"], 1, "has no fast.keras"),
    ],
)
def test_a_wrong_call_says_why(bundle, arguments, status, message):
    (bundle.folder / "fast.keras").unlink()
    result = convert(bundle.folder, *arguments)
    assert result.exit_code == status
    assert message in result.stderr
