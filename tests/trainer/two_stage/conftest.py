import numpy as np
import pytest
from PIL import Image

from cottonscout.drawn import draw_leaf
from cottonscout.manifest import ClassInfo
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.networks.hub import HubError, hub_weights


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    """Eight drawn leaves, plain and ringed by turns, with their masks."""
    folder, looks, samples = tmp_path_factory.mktemp("leaves"), ("plain", "ringed"), []
    for seed in range(8):
        leaf = draw_leaf(seed, looks[seed % 2], 320, 240)
        photo, mask = folder / f"{seed}.jpg", folder / f"{seed}.png"
        Image.fromarray(leaf.photo).save(photo)
        Image.fromarray(np.asarray(leaf.mask)).save(mask)
        samples.append(
            Sample(photo, frozenset([leaf.look]), str(seed), "drawn", "train", mask, "leaf+lesion")
        )
    return Dataset(tuple(map(ClassInfo, looks)), tuple(samples))


@pytest.fixture(scope="session")
def published_weights():
    try:
        hub_weights("timm/resnet18.a1_in1k")
        hub_weights("facebook/dinov2-small")
    except HubError as error:
        pytest.skip(str(error))
