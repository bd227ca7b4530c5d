import keras
import numpy as np
import pytest
from msgspec import structs
from scipy.special import softmax

from cottonscout.backends.litert import LiteRTNetwork
from cottonscout.errors import CottonscoutError
from cottonscout.manifest import Manifest, ModelFile, Tier
from cottonscout.masks import mask_from_logits, resize_mask
from cottonscout_converters.coreml import to_coreml
from cottonscout_converters.tflite import to_tflite
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.networks import dinov2, resnet
from cottonscout_trainer.recipes import Job
from cottonscout_trainer.recipes.vit_resnet_pso import QUICK, Settings, fit
from cottonscout_trainer.search import SearchSettings
from cottonscout_trainer.toml_file import read_settings
from cottonscout_trainer.two_stage.classifier import ClassifierSettings
from cottonscout_trainer.two_stage.epochs import Schedule
from cottonscout_trainer.two_stage.preparation import read_input
from cottonscout_trainer.two_stage.segmenter import SegmenterSettings

TINY = structs.replace(
    QUICK,
    segmenter=SegmenterSettings(Schedule(5, 0.01, batch_size=1), copies=0),
    classifier=ClassifierSettings(schedule=Schedule(0, 0.001), copies=1),
    search=SearchSettings("pso", population=4, generations=2),
    ranges=structs.replace(QUICK.ranges, activation=("leaky_relu", "swish")),
    head=structs.replace(QUICK.head, epochs=20),
    search_epochs=3,
    members=3,
    vote="majority",
)


@pytest.fixture(scope="module")
def trained(leaves, published_weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    job = Job(leaves.only(leaves.samples[:6]), leaves.only(leaves.samples[6:]), folder, folder)
    with pytest.MonkeyPatch.context() as patch:
        # Further blocks would hold the same operators, and take minutes to convert.
        patch.setattr(dinov2, "DEPTH", 1)
        patch.setitem(resnet._BLOCKS, 18, (1, 1))
        return fit(job, TINY)


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "careful.keras"
    trained.tiers["careful"].model.save(path)
    return keras.saving.load_model(path, safe_mode=True)


@pytest.fixture(scope="module")
def photos(leaves):
    return np.array([read_input(sample.path) for sample in leaves.samples[4:]])


@pytest.fixture(scope="module")
def answers(model, photos):
    return {name: output.numpy() for name, output in model(photos.astype(np.float32), training=False).items()}


def test_the_saved_graph_names_the_classes_and_finds_the_leaf(answers, leaves):
    assert answers["logits"].argmax(1).tolist() == [0, 1, 0, 1]
    found = mask_from_logits(answers["mask"][-1]) > 0
    drawn = resize_mask(read_mask(leaves.samples[-1].mask), *found.shape) > 0
    assert (found & drawn).sum() / (found | drawn).sum() > 0.7


def test_the_report_tells_of_the_masks_the_swarm_and_each_member(trained):
    masks, search, members = trained.sections
    assert masks.rows == [{"source": "drawn", "marks": "leaf+lesion", "masks": 6}]
    assert "swarm" in search.title.lower()
    assert [row["units"] for row in members.rows] == [row["units"] for row in search.rows[:3]]


def test_tflite_gives_the_same_answers(model, photos, answers, tmp_path):
    (tmp_path / "careful.tflite").write_bytes(to_tflite(model, "float32"))
    outputs = LiteRTNetwork(tmp_path / "careful.tflite", 1).run(photos[-1])
    np.testing.assert_allclose(softmax(outputs["logits"]), softmax(answers["logits"][-1]), atol=0.01)
    np.testing.assert_allclose(outputs["mask"], answers["mask"][-1], atol=0.01)


def test_it_converts_to_core_ml(model, leaves):
    tier = Tier(model.input_shape[1], (ModelFile("careful.tflite", "tflite", "float32", ""),))
    manifest = Manifest(name="two", recipe="vit-resnet-pso", classes=leaves.classes, tiers={"careful": tier})
    outputs = to_coreml(model, manifest, "careful")["float16"].get_spec().description.output
    shapes = {output.name: list(output.type.multiArrayType.shape) for output in outputs}
    assert shapes == {"logits": [1, 2], "mask": [1, 128, 128, 2]}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[ranges]\nactivation = ['gelu']", "gelu"),
        ("[ranges.dropout]\nhigh = 1.5", "dropout"),
        ("[segmenter.schedule]\nepochs = 0", "at least one epoch"),
        ("vote = 'loudest'", "vote"),
    ],
)
def test_settings_that_cannot_work_are_refused_by_name(text, named, tmp_path):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(CottonscoutError, match=named):
        read_settings(tmp_path / "settings.toml", Settings())


def test_the_genetic_search_can_stand_in_for_the_swarm(tmp_path):
    (tmp_path / "settings.toml").write_text("[search]\nmethod = 'ga'")
    assert read_settings(tmp_path / "settings.toml", QUICK).search == structs.replace(
        QUICK.search, method="ga"
    )
