import numpy as np
import pytest

from cottonscout_trainer.networks.hub import HubError
from cottonscout_trainer.recipes.hybrid_ga import joined_backbones

# Every 128th pooled feature of `pattern()`, from timm 1.1.0 on PyTorch 2.13 with the same checkpoints.
# fmt: off
EFFICIENTNET = [
    -0.16526, -0.19502, 0.0115, 0.36242, -0.18017, -0.23803, -0.06565, -0.11726, 0.48404, 0.70939, 0.10065,
    -0.17697,
]
INCEPTION = [
    0.67832, 0.02568, 0.81824, 0.05258, 0.80378, 1.73046, 0.43199, 0.11989, 0.02846, 0.46827, 0.80547,
    0.20517,
]
# fmt: on


def pattern():
    y, x = np.mgrid[:224, :224]
    channels = [(x * x + 3 * y) % 256, (x + y) * 255 // 446, 255 * ((x // 28 + y // 20) % 2)]
    return np.stack(channels, -1).astype(np.float32)


def test_the_ports_give_the_originals_features():
    try:
        backbone = joined_backbones(224)
    except HubError as error:
        pytest.skip(str(error))
    features = backbone(pattern()[None]).numpy()[0]
    assert features[::128] == pytest.approx(EFFICIENTNET + INCEPTION, abs=2e-4)
