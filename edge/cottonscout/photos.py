"""Finding photos and decoding them to upright 8-bit RGB."""

import os
import stat
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from cottonscout.errors import PhotoError
from cottonscout.srgb import reduced_srgb

Pixels = NDArray[np.uint8]

MAX_MEGAPIXELS = 210
# These decoders hold several copies of the picture, so less of it fits in 2 GB.
MAX_MEGAPIXELS_BY_FORMAT = {"WEBP": 80, "AVIF": 80, "TIFF": 120}
MAX_SIDE = 65_535
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".bmp", ".gif"}
)
# Pillow also opens formats that run other programs, such as EPS. Meeting a name whose plugin is not yet
# imported makes it import them all, so the commonest come first.
_FORMATS = (JpegImagePlugin.JpegImageFile.format, "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
# What Pillow and its decoders raise on a damaged file.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, LookupError, struct.error)
_HUGE_PIXELS = 16_000_000
_one_huge_photo_at_a_time = threading.Lock()


def _open_heif(stream: IO[bytes], name: str | bytes) -> Any:
    import pillow_heif  # Only now: it takes as long to import as a small photo takes to diagnose.

    pillow_heif.options.THUMBNAILS = False
    return pillow_heif.HeifImageFile(stream, name)


Image.register_open("HEIF", _open_heif, lambda start: start[4:8] == b"ftyp")
Image.MAX_IMAGE_PIXELS = None  # Its default refuses a 200 MP phone photo; `open_photo` has our limit.


def find_photos(path: Path) -> Iterator[Path]:
    """The path itself or, for a folder, the photos at any depth in it, without hidden files.

    A folder that cannot be listed comes out like a photo, so that reading it reports why.
    """
    unlisted: list[OSError] = []
    for folder, subfolders, names in os.walk(path, onerror=unlisted.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES:
                yield Path(folder, name)
    yield from (Path(error.filename) for error in unlisted)


@contextmanager
def open_photo(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """Open a photo undecoded. Whatever goes wrong while it is open becomes a `PhotoError`."""
    try:
        _check_file(path)
        with Image.open(path, formats=_FORMATS) as image:
            _check_size(path, image)
            yield image
    except UnidentifiedImageError as error:
        raise PhotoError(f"{path}: not an image, or damaged at its start") from error
    except MemoryError as error:
        raise PhotoError(f"{path}: too large for this device's free memory") from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"damaged image: {' '.join(str(error).split())}"
        raise PhotoError(f"{path}: {cause}") from error


def _check_file(path: str | os.PathLike[str]) -> None:
    status = Path(path).stat()
    if stat.S_ISDIR(status.st_mode):
        os.scandir(path).close()  # Raises the reason why `find_photos` could not list it.
        empty = not any(find_photos(Path(path)))
        raise PhotoError(f"{path}: {'a folder with no photos in it' if empty else 'a folder, not a photo'}")
    if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
        raise PhotoError(f"{path}: not an ordinary file")
    if not status.st_size:
        raise PhotoError(f"{path}: the file is empty")


def _check_size(path: str | os.PathLike[str], image: Image.Image) -> None:
    megapixels = MAX_MEGAPIXELS_BY_FORMAT.get(image.format or "", MAX_MEGAPIXELS)
    if image.width * image.height > megapixels * 1e6 or max(image.size) > MAX_SIDE:
        raise PhotoError(
            f"{path}: too large: {image.width} x {image.height} is over the limit for {image.format}, "
            f"{megapixels} megapixels and {MAX_SIDE} pixels a side"
        )


def read_photo(path: str | os.PathLike[str], side: int | None = None) -> Pixels:
    """Decode a photo. With `side`, a large one is reduced to a short side of about 1 to 2 times that."""
    with open_photo(path) as image:
        held = image.width * image.height
        # A JPEG decodes straight to a smaller size, but a progressive one is still held whole.
        if side and image.draft(None, (side, side)) and not image.info.get("progressive"):
            held = image.width * image.height
        with _one_huge_photo_at_a_time if held > _HUGE_PIXELS else nullcontext():
            try:
                image.load()
                orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
                small = reduced_srgb(image, max(1, min(image.size) // side) if side else 1)
            finally:
                image.close()  # Frees the pixels now, even if an error's traceback keeps the image.
        return np.asarray(small if orientation == 1 else _upright(small, orientation))


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    from PIL import ImageOps

    # `exif_transpose` rewrites every tag and fails on malformed ones, so it gets only this one.
    image.info = {}
    image.getexif().clear()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image
