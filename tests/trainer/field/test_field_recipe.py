"""The recipe from end to end on drawn leaves, with one untrained block standing in for the transformer."""

import json
import shutil

import cv2
import numpy as np
import pytest

pytest.importorskip("tensorflow")

from cottonscout import Diagnoser
from cottonscout.drawn import draw_leaf
from cottonscout_trainer.data.reading import read_dataset
from cottonscout_trainer.data.samples import Sample
from cottonscout_trainer.field import networks, stock
from cottonscout_trainer.field.settings import Settings, Stage
from cottonscout_trainer.networks import dinov2
from cottonscout_trainer.networks.hub import HubError, hub_weights
from cottonscout_trainer.recipes import Job, field


def test_new_classes_on_the_shipped_model_keep_both_tiers_masks_and_refusal(drawn_photos, run_cli, tmp_path):
    try:
        hub_weights(dinov2.REPOSITORY)
    except HubError:
        pytest.skip("needs DINOv2 from Hugging Face")
    photos, out, settings = (
        shutil.copytree(drawn_photos, tmp_path / "photos"),
        tmp_path / "run",
        tmp_path / "s.toml",
    )
    settings.write_text("head_frames = 40\n")

    result = run_cli("train", photos, "--recipe", "field", "--quick", "--settings", settings, "--out", out)

    assert result.exit_code == 0, result.output
    assert set(json.loads((out / "manifest.json").read_text())["tiers"]) == {"fast", "careful"}
    leaf = draw_leaf(999, "powdery")
    soil = leaf.photo[:120, :120]
    for tier in ("fast", "careful"):
        diagnoser = Diagnoser(out, tier)
        diagnosis = diagnoser.diagnose(leaf.photo)
        assert diagnosis.likeliest == "mildew"
        assert (diagnosis.mask > 0).mean() == pytest.approx((leaf.mask > 0).mean(), abs=0.04)
        assert diagnoser.diagnose(soil).presence < diagnoser.spec.calibration.min_presence
        assert diagnosis.verdict != "not_crop"


def test_every_stage_runs_from_hub_weights_and_a_finished_fit_only_loads(drawn_photos, tmp_path, monkeypatch):
    import keras

    def small_mobilenet(size, pretrained):
        features = [keras.Input((size, size, 3))]
        for stride in (4, 2, 2, 2, 1):
            pooled = keras.layers.AveragePooling2D(stride)(features[-1] / 8)
            features.append(keras.layers.Conv2D(16, 1, name=f"blocks{len(features)}")(pooled))
        return keras.Model(features[0], features[1:])

    monkeypatch.setattr(networks, "DEPTHS", (1,))
    monkeypatch.setattr(
        networks, "dinov2_small", lambda size, _, depths: dinov2.dinov2_small(size, False, depths)
    )
    monkeypatch.setattr(networks, "mobilenet_v4_small", small_mobilenet)
    monkeypatch.setattr(stock, "DRAWN_LEAVES", 4)
    other = draw_leaf(5, "ringed", 128, 96)
    cv2.imwrite(str(tmp_path / "other.png"), other.photo)
    cv2.imwrite(str(tmp_path / "mask.png"), other.mask)
    cv2.imwrite(str(tmp_path / "thing.png"), np.full((64, 64, 3), 90, np.uint8))
    data = read_dataset(drawn_photos)
    job = Job(
        data.only(data.samples[::5]),
        data.only(data.samples[1::10]),
        tmp_path / "work",
        tmp_path / "cache",
        masks=(Sample(tmp_path / "other.png", mask=tmp_path / "mask.png", marks="leaf+lesion"),),
        negatives=(Sample(tmp_path / "thing.png"),),
    )
    stage = Stage(rounds=1, learning_rate=1e-3, frames=8, batch=4)
    settings = Settings(stage, stage, stage, stage, head_frames=4)

    trained = field.fit(job, settings)

    assert set(trained.curves) == {"segmenter", "fast", "fast_masks", "careful"}
    assert trained.tiers["careful"].locator == "fast"
    frames = np.zeros((1, 160, 160, 3), np.float32) + 100
    outputs = trained.tiers["fast"].model.predict_on_batch(frames)
    assert outputs["mask"].shape == (1, 80, 80, 2)
    assert np.ptp(outputs["logits"]) > 0, "the class head starts at zero"
    monkeypatch.setattr(field, "load_stock", None)
    again = field.fit(job, settings).tiers["fast"].model.predict_on_batch(frames)
    assert (again["logits"] == outputs["logits"]).all()
