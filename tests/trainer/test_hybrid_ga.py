import io
from dataclasses import replace

import keras
import msgspec
import numpy as np
import pytest
from PIL import Image

from cottonscout.drawn import draw_leaf
from cottonscout.manifest import ClassInfo
from cottonscout.photos import read_photo
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.heads import HeadSettings
from cottonscout_trainer.recipes import Job, hybrid_ga
from cottonscout_trainer.search import SearchSettings
from cottonscout_trainer.toml_file import TomlError, read_settings

SIZE = 80
CLASSES = (ClassInfo("plain"), ClassInfo("powdery", r"Costs $\ten$ to cure"), ClassInfo("ringed"))
SETTINGS = hybrid_ga.Settings(
    SIZE,
    head=HeadSettings(epochs=25, batch_size=8, focal_gamma=2.0),
    search=SearchSettings(population=4, generations=2),
    search_epochs=3,
    lime_samples=20,
)


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Drawn leaves, and a small stand-in for the backbones, which have a test of their own."""
    kernel = keras.initializers.GlorotUniform(0)
    layers = [keras.layers.Conv2D(16, 1, kernel_initializer=kernel), keras.layers.GlobalMaxPooling2D()]
    photo = keras.Input((SIZE, SIZE, 3))
    backbone = keras.Model(photo, keras.Sequential(layers)(photo), name="small")
    monkeypatch.setattr(hybrid_ga, "joined_backbones", lambda size: backbone)

    def dataset(looks, first_seed):
        samples = []
        for seed, look in enumerate(looks, first_seed):
            Image.fromarray(draw_leaf(seed, look, SIZE, SIZE).photo).save(tmp_path / f"{seed}.png")
            samples.append(Sample(tmp_path / f"{seed}.png", frozenset({look}), str(seed)))
        return Dataset(CLASSES, tuple(samples))

    train = dataset(["plain"] * 9 + ["powdery"] * 6 + ["ringed"] * 2, 0)
    partial = replace(train.samples[-1], allowed=frozenset({"powdery", "ringed"}))
    val = dataset(["plain", "powdery"] * 4, 100)
    return Job(train.only([*train.samples[:-1], partial]), val, tmp_path / "work", tmp_path / "cache")


def accuracy(trained, dataset):
    photos = np.array([read_photo(sample.path) for sample in dataset.samples], np.float32)
    top = trained.tiers["careful"].model(photos)["logits"].numpy().argmax(1)
    return dataset.allowed()[np.arange(len(top)), top].mean()


def test_learns_and_reports_despite_a_class_of_one_photo_and_a_partial_label(job):
    trained = hybrid_ga.fit(job, SETTINGS)

    assert accuracy(trained, job.val) >= 0.75
    sections = {section.title: section for section in trained.sections}
    counts = [(row["before_smote"], row["after_smote"]) for row in sections["Class balance"].rows]
    assert counts == [(18, 18), (12, 18), (2, 18)]
    plain, tuned = sections["With and without the search"].rows
    assert plain["learning_rate"] == SETTINGS.head.learning_rate
    assert tuned["learning_rate"] == sections["Genetic search"].rows[0]["learning_rate"]
    assert {"SHAP", "LIME on features", "LIME on photos"} < set(sections)
    pictures = [picture for section in trained.sections for picture in section.pictures.values()]
    assert [Image.open(io.BytesIO(picture)).format for picture in pictures] == ["PNG"] * 7
    assert msgspec.json.encode([section.rows for section in trained.sections])


def test_a_fold_can_use_the_swarm_and_draws_nothing(job):
    swarm = msgspec.structs.replace(SETTINGS, smote=False, search=SearchSettings("pso", 4, 2))
    trained = hybrid_ga.fit(replace(job, held_out=True), swarm)
    assert accuracy(trained, job.val) >= 0.75
    assert not trained.sections


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("ranges.dropout.high = 1.0", "dropout"),
        ("ranges.units.low = 0", "units"),
        ("ranges.learning_rate.low = 0.1", "low at most high"),
        ("search.method = 'grid'", "method"),
        ("head.activation = 'gelu'", "activation"),
    ],
)
def test_settings_that_cannot_work_are_refused_when_read(toml, named, tmp_path):
    (tmp_path / "settings.toml").write_text(toml)
    with pytest.raises(TomlError, match=named):
        read_settings(tmp_path / "settings.toml", hybrid_ga.Settings())
