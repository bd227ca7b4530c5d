"""A wrong port still runs, so each is compared with what the original gave in PyTorch."""

import numpy as np
import pytest

from cottonscout_trainer.networks.dinov2 import dinov2_small
from cottonscout_trainer.networks.hub import HubError
from cottonscout_trainer.networks.mobilenet_v4 import mobilenet_v4_small
from cottonscout_trainer.networks.resnet import resnet

# `projections` of the last feature map of `pattern()`, channels last: timm's `forward_features`, and
# `last_hidden_state` of transformers' Dinov2Model, under torch 2.13.
ORIGINALS = {
    "dinov2": [-185.42, -281.81, -136.97, 209.33, -550.65, 496.29, -464.12, 140.96],
    "resnet18": [113.92, 21.06, -1.37, 110.21, 88.99, 17.89, -72.02, 96.04],
    "resnet50": [-113.83, -91.26, 54.75, 123.84, 147.63, 63.27, 85.52, 24.36],
    "mobilenet_v4": [19.78, -39.03, -33.71, -22.18, -24.86, 54.98, -27.14, 24.97],
}


def pattern():
    y, x, c = np.ogrid[:224, :224, :3]
    waves = np.sin(x * (c + 1) / 17 + y * y / 900 + c) * np.cos(y * (3 - c) / 11)
    return (127.5 + 127.5 * waves).astype(np.float32)[None]


def projections(features):
    """A few numbers that depend on every value and on its place."""
    values = np.asarray(features).ravel()
    return np.random.RandomState(0).standard_normal((8, values.size)) @ values


def relative_error(features, name):
    return np.linalg.norm(projections(features) - ORIGINALS[name]) / np.linalg.norm(ORIGINALS[name])


def published(build, *arguments, **options):
    try:
        return build(*arguments, **options)
    except HubError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("depth", [18, 50])
def test_resnet_matches_the_original(depth):
    assert relative_error(published(resnet, depth)(pattern())[-1], f"resnet{depth}") < 1e-3


def test_widened_resnet_starts_as_the_original():
    joined = np.concatenate([pattern(), pattern()[..., :2] / 255], -1)
    assert relative_error(published(resnet, 18, mask_channels=2)(joined)[-1], "resnet18") < 1e-3


def test_dinov2_matches_the_original_but_for_its_approximate_gelu():
    outputs = published(dinov2_small)(pattern())
    tokens = np.concatenate([outputs["token"], np.reshape(outputs["patches"], (256, -1))])
    assert relative_error(tokens, "dinov2") < 0.01


def test_mobilenet_v4_matches_the_original_on_the_turned_picture():
    turned = published(mobilenet_v4_small, 224)(pattern()[:, ::-1, ::-1])[-1]
    assert relative_error(np.asarray(turned)[:, ::-1, ::-1], "mobilenet_v4") < 0.02
