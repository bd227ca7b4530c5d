import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from cottonscout.bundle import Bundle
from cottonscout.drawn import draw_leaf
from cottonscout.manifest import ClassInfo, Manifest
from cottonscout.masks import LESION
from cottonscout.photos import read_photo
from cottonscout.preprocess import network_input

LOOKS = ("plain", "ringed", "powdery")
SIZE = 64


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    """A folder with a subfolder for each of `LOOKS`, with lesions in loud colours."""
    root = tmp_path_factory.mktemp("leaves")
    for place, look in enumerate(LOOKS):
        (root / look).mkdir()
        for number in range(8):
            leaf = draw_leaf(10 + 8 * place + number, look, 128, 128)
            leaf.photo[leaf.mask == LESION] = (250, 120, 20) if look == "ringed" else 250
            Image.fromarray(leaf.photo).save(root / look / f"{number}.png")
    return root


@pytest.fixture(scope="session")
def photos(leaves):
    from cottonscout_converters.exam import Photos

    paths = sorted(leaves.rglob("*.png"))
    return Photos(paths, paths, np.array([[path.parent.name == look for look in LOOKS] for path in paths]))


@pytest.fixture(scope="session")
def make_model(photos):
    """Makes a network that tells `LOOKS` apart by colour. `outlier` is the size of an idle feature."""
    import keras
    from keras import layers

    images = np.array([network_input(read_photo(path), SIZE) for path in photos.check], np.float32)

    def dense(x, kernel, bias):
        layer = layers.Dense(len(bias))
        result = layer(x)
        layer.set_weights([np.array(kernel, np.float32), np.array(bias, np.float32)])
        return result

    def make(outlier=0.0):
        image = keras.Input((SIZE, SIZE, 3))
        # How green, how pale and how orange a pixel is.
        kernel = np.array([[-1, 0, 1, 0], [1, 0, 0, 1e-3 * outlier], [0, 1, -1, 0]]) / 32
        marked = layers.ReLU()(dense(image, kernel, [-0.3, -4.5, -2.2, outlier]))
        pooled = layers.GlobalAveragePooling2D()(marked)
        rows = np.column_stack([keras.Model(image, pooled)(images)[:, :3], np.ones(len(images))])
        *weights, bias = np.linalg.solve(rows.T @ rows + 1e-3 * np.eye(4), rows.T @ (8.0 * photos.allowed))
        outputs = {
            "logits": dense(pooled, [*weights, [0, 0, 0]], bias),
            "mask": dense(marked, [[9, 0], [9, 9], [0, 0], [0, 0]], [-1, -1]),
            "presence": dense(pooled, [[40], [0], [0], [0]], [-2]),
        }
        return keras.Model(image, outputs)

    return make


@pytest.fixture(scope="session")
def model(make_model):
    return make_model()


@pytest.fixture(scope="session")
def original_bundle(tmp_path_factory, model, photos):
    from cottonscout_converters.checked import convert_tier

    folder = tmp_path_factory.mktemp("bundle")
    tier, _ = convert_tier(model, folder, "fast", "int8", photos)
    model.save(folder / "fast.keras")
    tiers = {"fast": replace(tier, measured={"accuracy": 1.0})}
    classes = tuple(ClassInfo(look) for look in LOOKS)
    Bundle(
        folder, Manifest(name="looks", recipe="colours", crop="cotton", classes=classes, tiers=tiers)
    ).save()
    return folder


@pytest.fixture
def bundle(original_bundle, tmp_path):
    """A converted bundle with its Keras model beside it, which a test may change."""
    return Bundle.open(shutil.copytree(original_bundle, tmp_path / "bundle"))
