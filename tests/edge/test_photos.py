import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from cottonscout import PhotoError
from cottonscout.drawn import draw_leaf
from cottonscout.photos import find_photos, read_photo

pillow_heif.register_heif_opener()  # To write the files.

LEAF = draw_leaf(0, "ringed", 160, 120).photo
# How a camera stores the picture under each EXIF orientation.
STORED = {
    1: LEAF,
    2: LEAF[:, ::-1],
    3: LEAF[::-1, ::-1],
    4: LEAF[::-1],
    5: LEAF.swapaxes(0, 1),
    6: np.rot90(LEAF),
    7: LEAF[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(LEAF, -1),
}


def difference(photo, clean):
    assert (photo.shape, photo.dtype) == (clean.shape, np.uint8)
    return np.abs(photo.astype(int) - clean).mean()


def encoded(kind, **options):
    stream = io.BytesIO()
    Image.fromarray(LEAF).save(stream, kind, **options)
    return stream.getvalue()


def black_png(width, height, colour_type=2, rows=None):
    """Made a row at a time, so that the test itself needs no memory."""

    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    packer, row = zlib.compressobj(1), bytes(1 + width * {2: 3, 6: 4}[colour_type])
    data = b"".join(packer.compress(row) for _ in range(height if rows is None else rows)) + packer.flush()
    header = struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic"])
def test_every_orientation_comes_upright(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"leaf.{suffix}"
    exif[274] = orientation
    options = {} if suffix == "tiff" else {"quality": 95}
    Image.fromarray(np.ascontiguousarray(STORED[orientation])).save(path, exif=exif.tobytes(), **options)
    assert difference(read_photo(path), LEAF) < 4
    assert difference(read_photo(path, 60), np.asarray(Image.fromarray(LEAF).reduce(2))) < 4


@pytest.mark.parametrize(
    ("name", "kind", "mode"),
    [
        ("print.jpg", "JPEG", "CMYK"),
        ("print.tif", "TIFF", "CMYK"),
        ("alpha.png", "PNG", "RGBA"),
        ("alpha.webp", "WEBP", "RGBA"),
        ("palette.gif", "GIF", "RGB"),
        ("leaf.bmp", "BMP", "RGB"),
        ("leaf.avif", "AVIF", "RGB"),
        ("really a jpeg.png", "JPEG", "RGB"),
        ("LEAF.HEIC", "HEIF", "RGB"),
        ("कपास 棉花 قطن.JPG", "JPEG", "RGB"),
    ],
)
def test_any_way_of_saving_gives_the_same_picture(tmp_path, name, kind, mode):
    Image.fromarray(LEAF).convert(mode).save(
        tmp_path / name, kind, **({} if kind == "TIFF" else {"quality": 95})
    )
    (path,) = find_photos(tmp_path)
    assert difference(read_photo(path), LEAF) < 4


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_grey_of_either_depth_keeps_its_levels(tmp_path, depth):
    Image.fromarray(LEAF[..., 1].astype(depth) * (np.iinfo(depth).max // 255)).save(tmp_path / "grey.png")
    assert difference(read_photo(tmp_path / "grey.png"), LEAF[..., [1, 1, 1]]) == 0


@pytest.mark.parametrize("side", [None, 100])
def test_a_cut_out_leaf_lies_on_white(tmp_path, side):
    drawn = draw_leaf(0, width=301, height=403)
    Image.fromarray(np.dstack([drawn.photo, drawn.mask * 255])).save(tmp_path / "cut.png")
    Image.fromarray(np.where(drawn.mask[..., None], drawn.photo, 255)).save(tmp_path / "flat.png")
    assert difference(read_photo(tmp_path / "cut.png", side), read_photo(tmp_path / "flat.png", side)) == 0


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    renamed = srgb.replace("sRGB".encode("utf-16-be"), "Swap".encode("utf-16-be"))
    red_for_blue = renamed.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    for profile, expected in ((red_for_blue, LEAF[..., ::-1]), (srgb, LEAF), (srgb[:90], LEAF)):
        (tmp_path / "leaf.png").write_bytes(encoded("PNG", icc_profile=profile))
        assert difference(read_photo(tmp_path / "leaf.png"), expected) < 0.5


def test_heic_is_read_in_a_process_that_has_not_registered_it(tmp_path):
    (tmp_path / "leaf.heic").write_bytes(encoded("HEIF"))
    script = "from cottonscout.photos import read_photo; print(read_photo('leaf.heic').shape)"
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == f"{LEAF.shape}\n"
    )


def test_reads_files_from_real_cameras_and_editors(shared_data):
    photos = {path.name: read_photo(path, 300) for path in find_photos(shared_data / "formats")}
    assert len(photos) == len(list((shared_data / "formats").iterdir()))
    assert all(photo.shape[2] == 3 and photo.std() > 10 for photo in photos.values())
    for orientation in (2, 3, 5, 6, 8):
        assert difference(photos[f"Landscape_{orientation}.jpg"], photos["Landscape_1.jpg"]) < 4


def test_a_folder_gives_its_photos_in_order_and_nothing_else(tmp_path):
    photos = ["a.JPG", "b.png", "deep/er/c.heic"]
    for name in (
        *photos,
        "._a.JPG",
        ".DS_Store",
        "Thumbs.db",
        "notes.txt",
        ".thumbnails/a.jpg",
        "__MACOSX/a.jpg",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(find_photos(tmp_path)) == [tmp_path / name for name in photos]
    assert list(find_photos(tmp_path / "notes.txt")) == [tmp_path / "notes.txt"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(lambda: b"", "empty", id="empty"),
        pytest.param(lambda: b"<html>Not found</html>", "not an image", id="text"),
        pytest.param(lambda: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image", id="eps"),
        pytest.param(lambda: encoded("JPEG")[:2000], "truncated", id="cut jpeg"),
        pytest.param(lambda: encoded("PNG")[:2000], "truncated", id="cut png"),
        pytest.param(lambda: encoded("WEBP")[:1000], "damaged", id="cut webp"),
        pytest.param(lambda: encoded("HEIF")[:1000], "damaged", id="cut heic"),
        pytest.param(lambda: black_png(30_000, 30_000, rows=1), "210 megapixels", id="oversized"),
        pytest.param(lambda: black_png(9_000_000, 1, rows=0), "pixels a side", id="overlong"),
    ],
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.jpg"
    path.write_bytes(content())
    with pytest.raises(PhotoError) as raised:
        read_photo(path, 100)
    name, _, message = str(raised.value).partition(": ")
    assert name == str(path) and cause in message and "\n" not in message


def test_what_is_no_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    for name, cause in (("pipe.jpg", "not an ordinary file"), ("gone.jpg", "No such file"), ("", "a folder")):
        with pytest.raises(PhotoError, match=cause):
            read_photo(tmp_path / name)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF"])
@given(edits=st.lists(st.tuples(st.integers(0, 250), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_corrupted_file_gives_a_picture_or_a_photo_error(tmp_path_factory, kind, edits):
    exif = Image.Exif()
    exif[274] = 6
    content, path = bytearray(encoded(kind, exif=exif.tobytes())), tmp_path_factory.getbasetemp() / "corrupt"
    for position, value in edits:
        content[position] = value
    path.write_bytes(content)
    try:
        assert read_photo(path, 50).shape[2] == 3
    except PhotoError as error:
        assert str(path) in str(error)


def test_200_megapixel_photos_are_read_within_2_gb_even_on_several_threads(tmp_path):
    (tmp_path / "huge.png").write_bytes(black_png(16320, 12240, colour_type=6))
    Image.new("L", (16320, 12240)).save(tmp_path / "huge.jpg")
    script = """
import sys
from concurrent.futures import ThreadPoolExecutor
from cottonscout.bench.device import peak_memory_mb
from cottonscout.photos import read_photo
sides = [len(photo) for photo in ThreadPoolExecutor(3).map(lambda path: read_photo(path, 600), sys.argv[1:])]
print(max(sides), round(peak_memory_mb()))
"""
    command = [sys.executable, "-c", script, "huge.png", "huge.png", "huge.jpg"]
    side, megabytes = map(int, subprocess.check_output(command, cwd=tmp_path).split())
    assert side < 1200
    assert megabytes < 1400, "one such photo takes 800 MB, so two were held at once"
