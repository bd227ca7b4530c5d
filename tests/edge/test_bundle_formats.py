"""bundle_format_1/ is a bundle as that format wrote it, with made-up figures. It is never made again."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from cottonscout import Diagnoser
from cottonscout.backends import check_backend
from cottonscout.bundle import MANIFEST_NAME, Bundle
from cottonscout.cli import main

KEPT = Path(__file__).with_name("bundle_format_1")


def test_format_1_opens_whole(holds):
    opened = json.loads(msgspec.json.encode(Bundle.open(KEPT).manifest))
    assert holds(opened, json.loads((KEPT / MANIFEST_NAME).read_bytes()))


@pytest.mark.parametrize("tier", ["fast", "careful"])
def test_format_1_gives_its_answers(paint_leaf, tier):
    assert check_backend(Bundle.open(KEPT), tier, 1, "tflite") < 0.01
    diagnoser = Diagnoser(KEPT, tier)
    spotted, wilted, bare = map(
        diagnoser.diagnose, (paint_leaf(spot=0.25), paint_leaf(wilt=0.25), paint_leaf(side=0))
    )
    assert (spotted.label, spotted.severity_percent) == ("spot", pytest.approx(25, abs=2))
    assert (wilted.likeliest, wilted.reason, bare.verdict) == ("wilt", "unfamiliar", "not_crop")


@pytest.mark.parametrize("command", ["demo --model", "bench --model", "diagnose leaf.jpg --model"])
def test_a_newer_bundle_is_refused_and_untouched(tmp_path, command):
    folder = shutil.copytree(KEPT, tmp_path / "newer")
    manifest = folder / MANIFEST_NAME
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = CliRunner().invoke(main, [*command.split(), str(folder)])
    assert result.exit_code == 1 and "has format 2" in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
