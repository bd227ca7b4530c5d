"""A folder of PNGs made from photos, named after them, in which nothing is written over by mistake."""

import hashlib
import io
import os
from pathlib import Path

from PIL import Image

from cottonscout.errors import CottonscoutError, PhotoError
from cottonscout.photos import open_photo

_MARK = "cottonscout"
_MAX_STEM = 50


class PictureFolder:
    """Each PNG is marked with its kind and its photo, and only a PNG with the same mark replaces it."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder, self.kind = folder, kind
        self._resolved = folder.resolve()

    def create(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CottonscoutError(f"the folder {self.folder} cannot be made: {error.strerror}") from error

    def encode(self, photo: Path, picture: Image.Image) -> bytes:
        from PIL.PngImagePlugin import PngInfo

        notes = PngInfo()
        notes.add_text(_MARK, self._mark(photo))
        stream = io.BytesIO()
        # Eight bits a pixel, or some readers would stretch a mask's values to fill the range.
        picture.save(stream, "PNG", pnginfo=notes, bits=8, compress_level=1)
        return stream.getvalue()

    def write(self, photo: Path, png: bytes) -> Path:
        """Save what `encode` gave as `<stem>.png` or, if that is taken, `<stem>-<mark>.png`."""
        mark = self._mark(photo)
        names = (f"{photo.stem}.png", f"{photo.stem[:_MAX_STEM]}-{mark}.png")
        for path in (self.folder / name for name in names):
            if not os.path.lexists(path) or _mark_of(path) == mark:
                draft = self.folder / f".{mark}.{os.getpid()}.part"
                try:
                    draft.write_bytes(png)
                    return draft.replace(path)
                except OSError as error:
                    raise CottonscoutError(f"{path} cannot be written: {error.strerror}") from error
                finally:
                    if draft.exists():
                        draft.unlink()
        raise CottonscoutError(f"{path} is another file, so the {self.kind} of {photo} was not written")

    def made(self, path: Path) -> bool:
        """Whether this is a picture from an earlier run, and no photo."""
        return path.suffix == ".png" and path.parent.resolve() == self._resolved and bool(_mark_of(path))

    def _mark(self, photo: Path) -> str:
        return hashlib.sha256(self.kind.encode() + os.fsencode(photo.resolve())).hexdigest()[:10]


def _mark_of(path: Path) -> str | None:
    try:
        with open_photo(path) as image:
            return image.info.get(_MARK)
    except PhotoError:
        return None
