"""What every camera gives, and how it fails."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from cottonscout.errors import CottonscoutError
from cottonscout.photos import Pixels

READ_TIMEOUT_S = 4.0


class CameraError(CottonscoutError):
    """A camera is missing, busy, denied or hung."""


class NoCameraError(CameraError):
    """There is no such camera, as opposed to one that is there and fails."""


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Pixels = field(repr=False)
    """Upright RGB."""
    path: Path | None = None
    """The photo that this frame shows, when a folder is replayed."""
    lap: int = 0
    """How often a replay has started over."""


class Camera(Protocol):
    name: str

    def read(self) -> Frame:
        """Wait for the next frame. Raises `CameraError`, with the remedy, when none comes."""

    def close(self) -> None: ...
