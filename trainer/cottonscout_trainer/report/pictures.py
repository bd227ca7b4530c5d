"""Photos inside a page."""

import base64
import io
from pathlib import Path

from PIL import Image

from cottonscout.errors import PhotoError
from cottonscout.photos import read_photo


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def thumbnail(path: Path, side: int = 200) -> str:
    """Decoded and encoded again, so that the photo's position and other metadata stay behind."""
    try:
        image = Image.fromarray(read_photo(path, side))
    except PhotoError:
        return ""
    image.thumbnail((side, side))
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=80)
    return data_uri(stream.getvalue(), "jpeg")
