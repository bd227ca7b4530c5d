"""Finding photos and decoding them to upright 8-bit RGB."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from cottonscout.errors import PhotoError

Pixels = NDArray[np.uint8]

MAX_MEGAPIXELS = 210
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".bmp", ".gif"}
)
# Pillow also opens formats that run other programs, such as EPS.
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF")
_HUGE_PIXELS = 50_000_000
_one_huge_photo_at_a_time = threading.Lock()

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # Its default refuses a 200 MP phone photo; `open_photo` has our limit.


def find_photos(path: Path) -> Iterator[Path]:
    """The path itself or, for a folder, the photos at any depth in it, without hidden files."""
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES:
                yield Path(folder, name)


def _refuse_folder(error: OSError) -> None:
    raise PhotoError(f"{error.filename}: {error.strerror}") from error


@contextmanager
def open_photo(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """Open a photo undecoded. Whatever goes wrong while it is open becomes a `PhotoError`."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise PhotoError(
                    f"{path}: too large: {image.width} x {image.height} is over the limit of "
                    f"{MAX_MEGAPIXELS} megapixels"
                )
            yield image
    except UnidentifiedImageError as error:
        cause = "not an image that can be read" if Path(path).stat().st_size else "the file is empty"
        raise PhotoError(f"{path}: {cause}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"damaged image: {' '.join(str(error).split())}"
        raise PhotoError(f"{path}: {cause}") from error


def read_photo(path: str | os.PathLike[str], side: int | None = None) -> Pixels:
    """Decode a photo. With `side`, a large one is reduced to a short side of about 1 to 2 times that."""
    with open_photo(path) as image:
        huge = image.width * image.height > _HUGE_PIXELS
        if side:
            image.draft(None, (side, side))
        with _one_huge_photo_at_a_time if huge else nullcontext():
            image.load()
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            small = _reduced_rgb(image, max(1, min(image.size) // side) if side else 1)
            image.close()
        # `exif_transpose` rewrites every tag and fails on malformed ones, so it gets only this one.
        small.info = {}
        small.getexif().clear()
        small.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(small, in_place=True)
        return np.asarray(small)


def _reduced_rgb(image: Image.Image, factor: int) -> Image.Image:
    if image.mode.startswith("I;16"):  # `convert` clips 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        cutout = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(cutout, mask=cutout)
    return (image if image.mode == "RGB" else image.convert("RGB")).reduce(factor)
