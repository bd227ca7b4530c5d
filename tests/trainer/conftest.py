import sys
from types import ModuleType

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from cottonscout.cli import main
from cottonscout.drawn import draw_leaf
from cottonscout.photos import read_photo
from cottonscout.preprocess import network_input
from cottonscout_trainer.recipes import RECIPES, Section, Trained, TrainedTier

LOOKS = {"healthy": "plain", "ring_spot": "ringed", "mildew": "powdery"}


@pytest.fixture(scope="session")
def run_cli():
    def run(*arguments):
        return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def drawn_photos(tmp_path_factory):
    """A folder of three classes with ten different drawn leaves each. Copy it before changing it."""
    root = tmp_path_factory.mktemp("drawn") / "leaves"
    for place, (name, look) in enumerate(LOOKS.items()):
        (root / name).mkdir(parents=True)
        for number in range(10):
            leaf = draw_leaf(100 * place + number, look, 192, 144)
            Image.fromarray(leaf.photo).save(root / name / f"{number}.jpg", quality=92)
    return root


class TinySettings(msgspec.Struct):
    size: int = 64
    penalty: float = 1e-3


def _colour_features(size):
    import keras

    image = keras.Input((size, size, 3))
    # How green, how pale, and how orange a pixel is.
    kernel = np.array([[-1, 1, 0], [0, 0, 1], [1, 0, -1]], np.float32).T[None, None] / 32
    colours = keras.layers.Conv2D(3, 1, activation="relu")
    marked = colours(image)
    colours.set_weights([kernel, np.array([-0.3, -4.5, -2.2], np.float32)])
    return keras.Model(image, keras.layers.GlobalAveragePooling2D()(marked)), marked


def _tiny_fit(job, settings):
    import keras

    pooled, marked = _colour_features(settings.size)
    images = [network_input(read_photo(sample.path), settings.size) for sample in job.train.samples]
    features = np.asarray(pooled(np.array(images, np.float32)))
    checkpoint = job.work / "head.npy"
    if not checkpoint.exists():
        rows = np.column_stack([features, np.ones(len(features))])
        gram = rows.T @ rows + settings.penalty * np.eye(4)
        np.save(checkpoint, np.linalg.solve(gram, rows.T @ (8.0 * job.train.allowed())))
    weights = np.load(checkpoint)
    head, masker = keras.layers.Dense(len(job.train.classes)), keras.layers.Conv2D(2, 1)
    model = keras.Model(pooled.input, {"logits": head(pooled.output), "mask": masker(marked)})
    head.set_weights([weights[:-1], weights[-1]])
    masker.set_weights([np.array([[[[9, 0], [9, 9], [0, 0]]]], np.float32), np.array([-1, -1], np.float32)])
    curves = {"head": {"loss": [1.0, float("nan"), 0.2], "val_loss": [1.1, 0.6, np.float32(0.4)]}}
    section = Section("Colours", rows=[{"feature": "green", "mean": features[:, 0].mean()}])
    return Trained({"fast": TrainedTier(model, "float32")}, curves, (section,))


@pytest.fixture(scope="module")
def tiny_recipe():
    """Puts a tiny recipe that needs no download behind `--recipe hybrid-ga`. It notes its jobs."""
    pytest.importorskip("tensorflow")
    module = ModuleType("tiny_recipe")
    module.Settings, module.QUICK, module.jobs = TinySettings, TinySettings(size=48), []

    def fit(job, settings):
        module.jobs.append(job)
        return _tiny_fit(job, settings)

    module.fit = fit
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, module.__name__, module)
        patch.setitem(RECIPES, "hybrid-ga", module.__name__)
        yield module
