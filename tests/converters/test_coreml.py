"""Saved packages against Keras: in numpy everywhere, and in Core ML itself on a Mac.

The recipes' networks are cut short here, with every kind of layer kept. To check trained bundles
whole, which takes minutes, convert them and list their folders in COTTONSCOUT_TEST_BUNDLES.
"""

import functools
import json
import os
import sys

import coremltools
import keras
import numpy as np
import pytest
from keras import layers
from keras.src.applications import efficientnet
from keras.src.applications import inception_resnet_v2 as inception
from msgspec.structs import replace
from PIL import Image

from cottonscout import Diagnoser
from cottonscout.backends import available_backends, coreml, first_file
from cottonscout.backends.reference import allowed_deviation, check_images
from cottonscout.bundle import Bundle
from cottonscout.doctor.model import check_model
from cottonscout.errors import BundleError
from cottonscout.manifest import ClassInfo, Manifest, Tier
from cottonscout_converters.coreml import to_coreml
from cottonscout_converters.exam import Photos
from cottonscout_converters.formats import add_format
from cottonscout_trainer.ensemble import Ballot
from cottonscout_trainer.field.networks import NETWORKS
from cottonscout_trainer.heads import HeadSettings, head_layers
from cottonscout_trainer.models import load_model
from cottonscout_trainer.networks import dinov2, mobilenet_v4, resnet
from cottonscout_trainer.networks.decoder import decode_mask, fine_features
from cottonscout_trainer.networks.inception_resnet import inception_resnet_v2
from cottonscout_trainer.recipes import hybrid_ga, vit_resnet_pso
from cottonscout_trainer.two_stage import classifier
from cottonscout_trainer.two_stage.preparation import INPUT_SIZE, prepared

from .ml_program import MLProgram

MAX_ERROR = {"float16": 0.03, "int8": 0.12}
on_mac = pytest.mark.skipif(sys.platform != "darwin", reason="only macOS runs Core ML")


def head(width, activation):
    scaling = layers.Normalization(mean=np.full(width, 0.1), variance=np.full(width, 2.0))
    settings = replace(HeadSettings(), activation=activation, units=64)
    return keras.Sequential([keras.Input((width,)), scaling, *head_layers(settings, 4)])


def short_hybrid():
    photo = keras.Input((96, 96, 3))
    efficient = efficientnet.EfficientNet(
        0.5, 0.1, 96, include_top=False, weights=None, input_shape=(96, 96, 3), pooling="avg"
    )
    whole = inception_resnet_v2(96, pretrained=False)
    start = keras.Model(whole.input, layers.GlobalAveragePooling2D()(whole.get_layer("block35_1_ac").output))
    backbone = keras.Model(photo, layers.Concatenate()([efficient(photo), start(photo)]))
    return hybrid_ga.classifier(backbone, head(backbone.output_shape[1], "relu"))


def short_two_stage():
    photo = keras.Input((INPUT_SIZE, INPUT_SIZE, 3))
    patches = dinov2.dinov2_small(56, pretrained=False)(prepared(photo, 56, 0.5))["patches"]
    segmenter = keras.Model(photo, decode_mask([*fine_features(photo), patches], (8, 8, 8)))
    body = classifier.build_classifier(classifier.ClassifierSettings(), 0.5)
    features = keras.Input(body.output_shape[1:])
    members = [head(features.shape[1], name)(features) for name in ("leaky_relu", "sigmoid", "tanh", "swish")]
    voters = keras.Model(features, Ballot("majority", [0.9, 0.8, 0.7, 0.6])(members))
    return vit_resnet_pso.whole_graph(segmenter, body, voters)


SHORT_NETWORKS = {
    "field fast": lambda: NETWORKS["fast"](4, False),
    "field careful": lambda: NETWORKS["careful"](4, False),
    "hybrid-ga": short_hybrid,
    "vit-resnet-pso": short_two_stage,
}


def enliven(model):
    """Fresh weights hold zeros and ones, and fade the signal, all of which would hide a wrong operator."""
    rng = np.random.default_rng(0)
    for weight in model.weights:
        if weight.name == "kernel" and weight.shape != (5, 5, 3, 1):
            inputs = np.prod(weight.shape[:2] if weight.shape[2:][-1:] == (1,) else weight.shape[:-1])
            weight.assign(rng.normal(0, (1.2 / inputs) ** 0.5, weight.shape))
        elif weight.name in ("bias", "beta", "gamma", "moving_mean", "moving_variance"):
            weight.assign(weight + rng.uniform(-0.1, 0.1, weight.shape))
    return model


def assert_answers_alike(program, model, precision, limit=None):
    images = check_images(model.input_shape[1])[1:3]
    answers = [program.predict({"image": Image.fromarray(image)}) for image in images]
    wanted = model(np.array(images, np.float32), training=False)
    assert answers[0].keys() == wanted.keys()
    for name, values in wanted.items():
        got = np.concatenate([answer[name] for answer in answers])
        # A lone logit near zero has no size of its own to measure an error by.
        error = np.linalg.norm(got - values) / max(np.linalg.norm(values), 1)
        print(f"{model.name} {precision} {name}: {error:.2%}")
        assert error < (limit or MAX_ERROR[precision]), name
        if name == "logits" and precision == "float16":
            assert np.linalg.norm(got - values) < np.linalg.norm(values[0] - values[1]) / 4, (
                "blind to the image"
            )


@pytest.mark.parametrize("name", SHORT_NETWORKS)
def test_each_recipes_packages_answer_as_keras_does(name, tmp_path, monkeypatch):
    monkeypatch.setattr(dinov2, "DEPTH", 1)
    monkeypatch.setattr("cottonscout_trainer.field.networks.DEPTHS", (1, 2))
    monkeypatch.setattr(mobilenet_v4, "_STAGES", {2: (32, [(5, 5, 64), (0, 3, 64)]), 3: (32, [(3, 3, 64)])})
    block = inception.inception_resnet_block
    monkeypatch.setattr(
        inception,
        "inception_resnet_block",
        lambda x, **kind: block(x, **kind) if kind["block_idx"] == 1 else x,
    )
    monkeypatch.setitem(resnet._BLOCKS, 18, (1, 1))
    monkeypatch.setattr(classifier, "resnet", functools.partial(resnet.resnet, pretrained=False))
    model = enliven(SHORT_NETWORKS[name]())
    classes = tuple(map(ClassInfo, "abcd"))
    manifest = Manifest(name="short", recipe=name, classes=classes, tiers={"fast": Tier(64, ())})
    for precision, program in to_coreml(model, manifest, "fast").items():
        path = str(tmp_path / f"{precision}.mlpackage")
        program.save(path)
        assert_answers_alike(MLProgram(path), model, precision)
        if sys.platform == "darwin":
            assert_answers_alike(coremltools.models.MLModel(path), model, precision)
    sizes = {path.stem: next(path.rglob("weight.bin")).stat().st_size for path in tmp_path.iterdir()}
    assert sizes["int8"] < 0.65 * sizes["float16"]


@pytest.mark.parametrize("folder", os.environ.get("COTTONSCOUT_TEST_BUNDLES", "").split(os.pathsep))
def test_a_trained_bundles_packages_answer_as_keras_does(folder):
    if not folder:
        pytest.skip("COTTONSCOUT_TEST_BUNDLES names no bundle")
    bundle = Bundle.open(folder)
    for name, tier in bundle.manifest.tiers.items():
        assert first_file(tier, "coreml"), "run `cottonscout convert --to coreml` on it first"
        model = load_model(bundle, name)
        for file in tier.files:
            if file.backend == "coreml":
                # Trained networks magnify rounding far more than these random ones, so the bar is a device's.
                program, limit = MLProgram(bundle.verified_path(file)), allowed_deviation(file.precision)
                assert_answers_alike(program, model, file.precision, limit)


@pytest.fixture(scope="module")
def converted(original_bundle, model, tmp_path_factory):
    out = tmp_path_factory.mktemp("coreml")
    return add_format(Bundle.open(original_bundle), lambda tier: model, "coreml", Photos(), out)[0]


@pytest.fixture
def pretend_mac(converted, monkeypatch):
    monkeypatch.setattr(coreml, "ON_MAC", True)
    monkeypatch.setattr(coremltools.models, "MLModel", MLProgram)


def assert_diagnoses_as_tflite(bundle, photo, backend):
    diagnoser = Diagnoser(bundle, backend=backend)
    got, wanted = diagnoser.diagnose(photo), Diagnoser(bundle, backend="tflite").diagnose(photo)
    assert diagnoser.backend == (backend or "coreml")
    assert got.probabilities == pytest.approx(wanted.probabilities, abs=0.1)
    assert np.mean(got.mask == wanted.mask) > 0.97


def test_a_package_names_its_classes_and_outputs(converted):
    for file in converted.manifest.tiers["fast"].files[1:]:
        description = MLProgram(converted.verified_path(file)).spec.description
        assert json.loads(description.metadata.userDefined["classes"]) == ["plain", "ringed", "powdery"]
        assert all(output.shortDescription for output in description.output)


def test_opening_a_package_keeps_its_checksum(converted):
    file = first_file(converted.manifest.tiers["fast"], "coreml")
    coremltools.models.MLModel(str(converted.verified_path(file)), skip_model_load=True)
    assert converted.verified_path(file)


def test_other_systems_keep_to_tflite(converted, monkeypatch):
    monkeypatch.setattr(coreml, "ON_MAC", False)
    assert available_backends(converted, "fast") == ["tflite"]
    with pytest.raises(BundleError, match="only macOS"):
        Diagnoser(converted, backend="coreml")


def test_a_mac_prefers_core_ml(converted, pretend_mac, photos):
    assert_diagnoses_as_tflite(converted, photos.check[-1], None)
    assert [finding.status for finding in check_model(converted.folder)] == ["ok"] * 5


def test_compute_units_can_be_chosen(converted, pretend_mac, monkeypatch):
    chosen = []
    monkeypatch.setattr(
        coremltools.models,
        "MLModel",
        lambda path, compute_units: chosen.append(compute_units) or MLProgram(path),
    )
    monkeypatch.setenv("COTTONSCOUT_BACKEND", "coreml:neural-engine")
    Diagnoser(converted)
    assert chosen == [coremltools.ComputeUnit.CPU_AND_NE]


def test_compute_units_that_answer_wrongly_are_passed_over(converted, pretend_mac, monkeypatch, caplog):
    class SwapsColours(MLProgram):
        def predict(self, inputs):
            if self.compute_units != coremltools.ComputeUnit.CPU_ONLY:
                inputs = {"image": Image.fromarray(np.asarray(inputs["image"])[..., ::-1])}
            return super().predict(inputs)

    monkeypatch.setattr(coremltools.models, "MLModel", SwapsColours)
    assert Diagnoser(converted).backend == "coreml:cpu"
    assert "does not reproduce" in caplog.text
    with pytest.raises(BundleError, match="does not reproduce"):
        Diagnoser(converted, backend="coreml:gpu")


def test_tflite_takes_over_when_core_ml_cannot_run(converted, monkeypatch):
    monkeypatch.setattr(coreml, "ON_MAC", True)
    monkeypatch.setattr(coremltools.models.model, "_MLModelProxy", None)
    assert Diagnoser(converted).backend == "tflite"


@on_mac
@pytest.mark.parametrize("backend", coreml.COMPUTE_UNITS)
def test_core_ml_itself_diagnoses_as_tflite_does(converted, photos, backend):
    assert_diagnoses_as_tflite(converted, photos.check[-1], backend)
