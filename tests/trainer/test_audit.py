import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from cottonscout.drawn import draw_leaf
from cottonscout_trainer.audit import copies
from cottonscout_trainer.audit.findings import audit_dataset
from cottonscout_trainer.data.reading import read_dataset

EDITS = {
    "mirrored": ImageOps.mirror,
    "flipped": ImageOps.flip,
    "turned": lambda photo: photo.rotate(90, expand=True),
    "rotated": lambda photo: photo.rotate(33, Image.Resampling.BILINEAR),
    "zoomed": lambda photo: photo.crop((80, 60, 400, 300)).resize(photo.size),
    "squeezed": lambda photo: photo.resize((224, 224)),
    "shrunk": lambda photo: photo.reduce(4),
    "blurred": lambda photo: photo.filter(ImageFilter.GaussianBlur(3)),
    "grey": ImageOps.grayscale,
    "contrasty": lambda photo: ImageEnhance.Contrast(photo).enhance(1.6),
    "channels swapped": lambda photo: Image.merge("RGB", photo.split()[::-1]),
    "overflowed": lambda photo: Image.fromarray((np.asarray(photo) * 1.9).astype(int).astype(np.uint8)),
}


def leaf(seed, look="ringed"):
    return Image.fromarray(draw_leaf(seed, look, 480, 360).photo)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_found_among_other_leaves(drawn_photos, tmp_path, edit):
    leaf(900).save(tmp_path / "original.png")
    EDITS[edit](leaf(900)).save(tmp_path / "copy.jpg", quality=50)
    others = sorted(drawn_photos.glob("ring_spot/*.jpg"))
    found = copies.find_copies([tmp_path / "original.png", tmp_path / "copy.jpg", *others], tmp_path).families
    assert found[tmp_path / "original.png"] == found[tmp_path / "copy.jpg"]
    assert len(set(found.values())) == 1 + len(others)


def test_a_shared_watermark_or_blankness_makes_no_copies(tmp_path):
    for seed in range(4):
        photo = leaf(seed, "plain")
        pen = ImageDraw.Draw(photo)
        pen.rectangle((0, 290, 480, 360), "white")
        pen.text((10, 295), "Field Station 2027", "black", font_size=52)
        photo.save(tmp_path / f"{seed}.jpg")
        Image.new("RGB", (1 + 99 * seed, 3), (60 * seed, 90, 0)).save(tmp_path / f"blank{seed}.jpg")
    assert len(set(copies.find_copies(sorted(tmp_path.glob("*.jpg")), tmp_path).families.values())) == 8


def test_different_leaves_on_one_patterned_mat_are_not_copies(tmp_path):
    mat = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8).repeat(12, 0).repeat(12, 1)
    for seed in range(4):
        drawn, photo = draw_leaf(seed, "angular", 340, 255), mat.copy()
        photo[52:307, 70:410][drawn.mask > 0] = drawn.photo[drawn.mask > 0]
        Image.fromarray(photo).save(tmp_path / f"{seed}.jpg")
    assert len(set(copies.find_copies(sorted(tmp_path.glob("*.jpg")), tmp_path).families.values())) == 4


def test_a_second_audit_of_the_same_content_does_no_matching(drawn_photos, tmp_path, monkeypatch):
    first = audit_dataset(read_dataset(drawn_photos))
    monkeypatch.delattr(copies, "take_print")
    monkeypatch.delattr(copies, "find_families")
    assert (
        audit_dataset(read_dataset(shutil.copytree(drawn_photos, tmp_path / "moved"))).pictures
        == first.pictures
        == 30
    )


def test_the_command_reports_each_kind_of_fault(drawn_photos, run_cli, tmp_path):
    web, field = shutil.copytree(drawn_photos, tmp_path / "web/train").parent, tmp_path / "field"
    for folder in (web / "val/mildew", web / "val/rust", field / "healthy"):
        folder.mkdir(parents=True)
    ImageOps.mirror(Image.open(web / "train/mildew/3.jpg")).save(web / "val/mildew/<i>copy.jpg")
    shutil.copy(web / "train/mildew/4.jpg", field / "healthy/twice.jpg")
    leaf(901).save(web / "val/rust/new.jpg")
    (web / "train/healthy/broken.jpg").write_bytes((web / "train/healthy/0.jpg").read_bytes()[:900])

    result = run_cli("audit", web, field, "--json", "--report", tmp_path / "audit.html")
    found = json.loads(result.stdout)
    assert result.exit_code == 1
    assert (found["photos"], found["pictures"], found["leaked_share"]) == (33, 31, 0.5)
    assert found["classes"]["mildew"] == {"train": 10, "val": 1}
    assert found["crossing_groups"] == [[f"{web}/train/mildew/3.jpg", f"{web}/val/mildew/<i>copy.jpg"]]
    assert found["label_conflicts"] == [[f"{web}/train/mildew/4.jpg", f"{field}/healthy/twice.jpg"]]
    assert [one["source"] for one in found["unreadable"]] == [f"{web}/train/healthy/broken.jpg"]
    assert found["single_source_classes"] == dict.fromkeys(["mildew", "ring_spot", "rust"], "web")
    assert "No training photo has the class rust" in result.stderr
    page = (tmp_path / "audit.html").read_text()
    assert (page.count("data:image/jpeg"), "<i>" in page) == (4, False)


def test_clean_data_passes(drawn_photos, run_cli):
    result = run_cli("audit", drawn_photos)
    assert (result.exit_code, result.stderr) == (0, "")
    assert "30 photos, which are 30 different pictures" in result.stdout


def test_the_published_variants_of_real_photos_are_found(shared_data):
    dataset = read_dataset(shared_data / "as-published/six-class")
    # The number in a name gives the parent photo.
    chosen = dataset.only(s for s in dataset.samples if re.search(r"\d+", s.path.name)[0] == "20")
    audit = audit_dataset(chosen)
    assert not audit.conflicts
    assert audit.leaked_share == 1
    assert 6 <= audit.pictures <= 9
