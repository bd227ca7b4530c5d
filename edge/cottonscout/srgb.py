"""Any decoded image as opaque 8-bit sRGB, the colours that the models were taught."""

import io
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

_BAND_ROWS = 64


def reduced_srgb(image: Image.Image, factor: int) -> Image.Image:
    """The image at a `factor`th of its size. Transparent parts become white, like paper."""
    if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data:
        small = image.reduce(factor)
    else:
        # In bands, since a second copy of a 200 MP photo would take 800 MB.
        small = Image.new("RGB", (-(-image.width // factor), -(-image.height // factor)))
        for top in range(0, small.height, _BAND_ROWS):
            band = image.crop((0, top * factor, image.width, min(image.height, (top + _BAND_ROWS) * factor)))
            small.paste(_opaque(band).reduce(factor), (0, top))
    profile = image.info.get("icc_profile")
    if isinstance(profile, bytes) and (transform := _transform(profile, small.mode)):
        return transform.apply(small)
    return small if small.mode == "RGB" else small.convert("RGB")


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # `convert` clips 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    cutout, paper = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    paper.paste(cutout, mask=cutout)
    return paper


@lru_cache(8)
def _transform(profile: bytes, mode: str) -> Any:
    """Phones save Display P3, in which the same numbers mean stronger colours."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):  # Viewers too ignore a profile that is damaged or does not fit.
        return None
