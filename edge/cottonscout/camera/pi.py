"""Raspberry Pi camera modules, through picamera2."""

import concurrent.futures
from contextlib import suppress
from importlib import import_module

from cottonscout.camera.frames import READ_TIMEOUT_S, CameraError, Frame, NoCameraError

SIZE = (1280, 960)
_RESEAT = "Switch the Pi off and seat the ribbon cable again at both ends."


class PiCamera:
    def __init__(self) -> None:
        try:
            opener = import_module("picamera2").Picamera2
            controls = import_module("libcamera").controls
        except ImportError as error:
            raise NoCameraError(
                f"picamera2 does not load ({error}). Run `sudo apt install python3-picamera2`, "
                "and make the venv with --system-site-packages."
            ) from error
        except ValueError as error:  # How its compiled parts fail beside a numpy they were not built for.
            raise CameraError(f"picamera2 does not load ({error}). Run `pip install 'numpy<2'`.") from error
        # libcamera lists USB cameras too, but cannot give their frames as RGB.
        modules = [info for info in opener.global_camera_info() if "/usb" not in info["Id"]]
        if not modules:
            raise NoCameraError(f"No Pi camera module found. {_RESEAT}")
        self.name = f"Pi camera {modules[0].get('Model', '')}".strip()
        busy = f"{self.name} is busy. Close the program that is using it."
        try:
            self._camera = camera = opener()
        except (RuntimeError, IndexError) as error:
            raise CameraError(busy) from error
        try:
            # libcamera names a format by its bits in a word, so BGR888 is R, G, B in memory.
            camera.configure(camera.create_video_configuration(main={"size": SIZE, "format": "BGR888"}))
            if "AfMode" in camera.camera_controls:  # Only now: `configure` forgets earlier controls.
                camera.set_controls(
                    {"AfMode": controls.AfModeEnum.Continuous, "AfRange": controls.AfRangeEnum.Full}
                )
            camera.start()
        except (RuntimeError, OSError) as error:
            self.close()
            raise CameraError(f"{self.name} does not start ({error}). {_RESEAT}") from error

    def read(self) -> Frame:
        try:
            return Frame(self._camera.capture_array("main", wait=READ_TIMEOUT_S))
        except (concurrent.futures.TimeoutError, RuntimeError) as error:
            self._camera.cancel_all_and_flush()  # Or `close` would wait behind the capture for ever.
            raise CameraError(f"{self.name} has stopped sending pictures. {_RESEAT}") from error

    def close(self) -> None:
        with suppress(RuntimeError):
            self._camera.close()
