import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cottonscout import BundleError, Diagnoser
from cottonscout.bundle import MANIFEST_NAME, Bundle, checksum
from cottonscout.manifest import ClassInfo


def edit_manifest(folder, change):
    manifest = json.loads((folder / MANIFEST_NAME).read_bytes())
    change(manifest)
    (folder / MANIFEST_NAME).write_text(json.dumps(manifest))


def edit_file(folder, **values):
    edit_manifest(folder, lambda manifest: manifest["tiers"]["fast"]["files"][0].update(values))


def flip_a_bit(folder):
    content = bytearray((folder / "fast.tflite").read_bytes())
    content[len(content) // 2] ^= 1
    (folder / "fast.tflite").write_bytes(content)


def replace_with_text(folder):
    (folder / "fast.tflite").write_text("version https://git-lfs.github.com/spec/v1")
    edit_file(folder, sha256=checksum(folder / "fast.tflite"))


def link_outside(folder):
    outside = shutil.move(folder / "fast.tflite", folder.with_suffix(".tflite"))
    (folder / "fast.tflite").symlink_to(outside)


DAMAGE = {
    "fast.tflite does not match its checksum": flip_a_bit,
    "fast.tflite is missing": lambda folder: (folder / "fast.tflite").unlink(),
    "fast.tflite does not load": replace_with_text,
    "fast.tflite points outside": link_outside,
    "../other.tflite points outside": lambda folder: edit_file(folder, path="../other.tflite"),
    "has no manifest.json": lambda folder: (folder / MANIFEST_NAME).unlink(),
    "damaged: manifest.json": lambda folder: (folder / MANIFEST_NAME).write_text('{"format": 1, "na'),
    "is damaged": lambda folder: (folder / MANIFEST_NAME).write_text('{"x": ' + "[" * 100_000),
    "upgrade cottonscout": lambda folder: (folder / MANIFEST_NAME).write_text('{"format": 99}'),
    "two classes have one name": lambda folder: edit_manifest(
        folder, lambda m: m["classes"][0].update(name="spot")
    ),
    "cannot find the leaf": lambda folder: edit_manifest(
        folder, lambda m: m["tiers"]["fast"].update(locator="careful")
    ),
    "temperature": lambda folder: edit_manifest(
        folder, lambda m: m["tiers"]["fast"]["calibration"].update(temperature=0)
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_bundle_is_refused_by_name(make_bundle, cause):
    folder = make_bundle().folder
    DAMAGE[cause](folder)
    with pytest.raises(BundleError) as raised:
        Diagnoser(folder)
    assert str(folder) in str(raised.value)
    assert cause in str(raised.value)


def test_a_manifest_saved_by_a_windows_editor_opens(make_bundle):
    bundle = make_bundle()
    path = bundle.folder / MANIFEST_NAME
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Bundle.open(bundle.folder) == bundle


def test_the_id_follows_the_weights_and_not_the_folder(make_bundle):
    assert make_bundle().id == make_bundle(min_confidence=0.5).id != make_bundle(healthy_logit=1).id


@pytest.fixture(scope="module")
def scratch(make_bundle):
    return make_bundle()


classes = st.builds(ClassInfo, st.text(min_size=1), title=st.text(), healthy=st.booleans(), signs=st.text())


@given(st.lists(classes, min_size=2, max_size=6, unique_by=lambda info: info.name))
def test_a_manifest_comes_back_as_it_was_saved(scratch, classes):
    bundle = Bundle(scratch.folder, replace(scratch.manifest, classes=tuple(classes)))
    bundle.save()
    assert Bundle.open(bundle.folder) == bundle


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


values = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from([[], {}, "/", "\0"])
)


@given(st.data())
def test_any_one_wrong_value_gives_a_diagnosis_or_a_bundle_error(scratch, paint_leaf, data):
    def spoil(manifest):
        spots = list(places(manifest))
        node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        node[key] = data.draw(values)

    scratch.save()
    edit_manifest(scratch.folder, spoil)
    with suppress(BundleError):
        assert 0 < Diagnoser(scratch.folder, threads=1).diagnose(paint_leaf()).confidence <= 1
