import signal
import time
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from cottonscout.backends.litert import RUNTIME
from cottonscout.bundle import Bundle, checksum
from cottonscout.manifest import Calibration, ClassInfo, Manifest, ModelFile, Tier

# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

CLASSES = (
    ClassInfo("healthy", healthy=True, signs="Green all over."),
    ClassInfo("spot", area_severity=True, signs="Yellow patches."),
    ClassInfo("wilt", evidence="weak", evidence_note="Seen on few photos."),
)
OUTPUTS = ("logits", "mask", "presence", "familiarity")


def colour_network(size, outputs, healthy_logit):
    """A TFLite file that reads colours: strong green is leaf, strong red is spot, strong blue is wilt."""
    schema = pytest.importorskip(f"{RUNTIME}.schema_py_generated")
    import flatbuffers

    def make(kind, **fields):
        made = getattr(schema, f"{kind}T")()
        vars(made).update(fields)
        return made

    model = make("Model", version=3, buffers=[make("Buffer")], operatorCodes=[])
    graph = make("SubGraph", tensors=[], operators=[])

    def tensor(shape, kind="FLOAT32", data=None):
        model.buffers.append(make("Buffer", data=data))
        fields = {"shape": shape, "type": getattr(schema.TensorType, kind), "buffer": len(model.buffers) - 1}
        graph.tensors.append(make("Tensor", name=f"t{len(graph.tensors)}", **fields))
        return len(graph.tensors) - 1

    def constant(values, kind="FLOAT32"):
        values = np.array(values, kind.lower())
        return tensor(values.shape, kind, np.frombuffer(values.tobytes(), np.uint8))

    def apply(name, inputs, shape, options="NONE", **fields):
        code = getattr(schema.BuiltinOperator, name)
        model.operatorCodes.append(make("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code))
        operator = make("Operator", opcodeIndex=len(graph.operators), inputs=inputs, outputs=[tensor(shape)])
        if options != "NONE":
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = make(options, **fields)
        graph.operators.append(operator)
        return operator.outputs[0]

    def strong(channels):
        inputs = [pixels, constant(np.eye(3)[channels][:, None, None]), constant([-150] * len(channels))]
        return apply("CONV_2D", inputs, (1, size, size, len(channels)), "Conv2DOptions", strideH=1, strideW=1)

    def linear(weights, bias):
        inputs = [shares, constant(np.array(weights) / 6), constant(bias)]
        return apply("FULLY_CONNECTED", inputs, (1, len(bias)), "FullyConnectedOptions")

    image = tensor((1, size, size, 3), "UINT8")
    pixels = apply("CAST", [image], (1, size, size, 3))
    marked = apply("RELU6", [strong([0, 1, 2])], (1, size, size, 3))
    shares = apply("MEAN", [marked, constant([1, 2], "INT32")], (1, 3), "ReducerOptions")
    made = {
        "logits": linear([[0, 0, 0], [400, 0, 0], [0, 0, 400]], [healthy_logit, 0, 0]),
        "mask": strong([1, 0]),
        "presence": linear([[0, 1000, 0]], [-2]),
        "familiarity": linear(np.zeros((3, 3)), [0.9, 0.9, 0.3]),
    }
    graph.inputs, graph.outputs = [image], [made[name] for name in outputs]
    signature = make(
        "SignatureDef",
        signatureKey="serving_default",
        inputs=[make("TensorMap", name="image", tensorIndex=image)],
        outputs=[make("TensorMap", name=name, tensorIndex=made[name]) for name in outputs],
    )
    model.subgraphs, model.signatureDefs = [graph], [signature]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return builder.Output()


@pytest.fixture(scope="session")
def make_bundle(tmp_path_factory):
    """Makes a real bundle whose answers to `paint_leaf` are known. Other keywords set its calibration."""

    def make(tiers=("fast", "careful"), outputs=OUTPUTS, healthy_logit=5, **calibration):
        folder = tmp_path_factory.mktemp("bundle")
        specs = {}
        for name in tiers:
            size, path = {"fast": 64, "careful": 96}[name], folder / f"{name}.tflite"
            path.write_bytes(colour_network(size, outputs, healthy_logit))
            specs[name] = Tier(
                size,
                (ModelFile(path.name, "tflite", "float32", checksum(path)),),
                replace(Calibration(), **calibration),
                locator="fast" if name == "careful" and "fast" in tiers else None,
            )
        bundle = Bundle(
            folder, Manifest(name="colours", recipe="field", crop="cotton", classes=CLASSES, tiers=specs)
        )
        bundle.save()
        return bundle

    return make


@pytest.fixture(scope="session")
def paint_leaf():
    """Paints a square leaf on grainy ground, with the given shares of it spotted and wilted."""

    def paint(spot=0.0, wilt=0.0, left=80, top=60, side=240, size=(640, 480), seed=0):
        frame = np.full((size[1], size[0], 3), 80, np.uint8)
        leaf = frame[top : top + side, left : left + side]
        leaf[..., 1] = 200
        leaf[: round(side * spot**0.5), : round(side * spot**0.5), 0] = 200
        leaf[side - round(side * wilt**0.5) :, side - round(side * wilt**0.5) :, 2] = 200
        grain = np.random.default_rng(seed).integers(0, 30, (size[1] // 4 + 1, size[0] // 4 + 1, 1), np.uint8)
        return frame + grain.repeat(4, 0).repeat(4, 1)[: size[1], : size[0]]

    return paint


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return result

    return wait


@pytest.fixture(scope="session")
def holds():
    """Whether all that an earlier version stored is there. Later versions may add keys."""

    def check(found, expected):
        if isinstance(expected, dict):
            return all(check(found[key], value) for key, value in expected.items())
        if isinstance(expected, list):
            return len(found) == len(expected) and all(map(check, found, expected))
        return found == expected

    return check


class HeldCamera:
    """Shows what the test puts in `shown`: a frame, or an error to raise."""

    name = "test camera"

    def __init__(self, shown):
        self.shown = shown

    def read(self):
        time.sleep(0.02)
        if isinstance(shown := self.shown, Exception):
            raise shown
        return shown

    def close(self):
        pass


@pytest.fixture
def scouting(make_bundle, paint_leaf, home):
    """A session that is not started yet, on a real bundle and log, with no gpsd."""
    from cottonscout.camera import Feed, Frame
    from cottonscout.logbook import Logbook
    from cottonscout.scouting.governor import Budgets, Governor
    from cottonscout.scouting.session import Session
    from cottonscout.scouting.tiers import load_tiers
    from cottonscout.settings import Settings

    camera, notices = HeldCamera(Frame(paint_leaf(spot=0.1))), []
    with Logbook(home) as log:
        governor = Governor(Budgets(50, 60_000), {"fast": 2, "careful": 80})
        session = Session(
            load_tiers(make_bundle(), threads=1), governor, log, Settings(scout="Scout 1", gpsd_port=0)
        )
        session.on_notice = notices.append
        yield SimpleNamespace(
            session=session,
            log=log,
            camera=camera,
            notices=notices,
            start=lambda field="North": session.start(Feed(lambda: camera, retry_s=0.05), field),
        )
        session.stop()
