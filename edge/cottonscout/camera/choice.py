"""From what the user typed after `--camera` to an open camera."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from cottonscout.camera.frames import Camera, CameraError, NoCameraError
from cottonscout.camera.gstreamer import is_jetson, open_jetson_camera
from cottonscout.camera.pi import PiCamera
from cottonscout.camera.replay import FolderCamera, VideoCamera
from cottonscout.camera.usb import UsbCamera, usb_indices
from cottonscout.photos import SUFFIXES

_NAMED = ("auto", "picamera2", "jetson")


def is_replay(choice: str) -> bool:
    """Whether the frames were taken at another time and place."""
    return choice not in _NAMED and not choice.isdecimal()


def open_camera(choice: str = "auto") -> Camera:
    """Open `auto`, `picamera2`, `jetson`, a camera's index, a video or a folder of photos."""
    if choice == "auto":
        return _first_that_works()
    if choice == "picamera2":
        return PiCamera()
    if choice == "jetson":
        return open_jetson_camera()
    if not is_replay(choice):
        return UsbCamera(int(choice))
    path = Path(choice).expanduser()
    if path.is_dir() or (path.is_file() and path.suffix.lower() in SUFFIXES):
        return FolderCamera(path)
    if path.is_file():
        return VideoCamera(path)
    raise NoCameraError(
        f"{choice} is no video file or folder. A camera is one of {', '.join(_NAMED)} or a number, such as 0."
    )


def _first_that_works() -> Camera:
    faults = []
    for opener in _candidates():
        try:
            return opener()
        except NoCameraError:
            continue
        except CameraError as error:
            faults.append(error)
    if faults:
        raise faults[0]
    raise NoCameraError(
        "No camera found: plug one in. Without a camera, try `cottonscout demo`, "
        "or `cottonscout diagnose PHOTO` for photos that you have."
    )


def _candidates() -> Iterator[Callable[[], Camera]]:
    yield PiCamera
    if is_jetson():
        yield open_jetson_camera
    for index in usb_indices():
        yield partial(UsbCamera, index)
