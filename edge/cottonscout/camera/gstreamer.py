"""A Jetson's CSI camera, through `gst-launch-1.0`: OpenCV's wheels are built without GStreamer."""

import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from cottonscout.camera.frames import READ_TIMEOUT_S, CameraError, Frame, NoCameraError

WIDTH, HEIGHT = 1280, 720
_JETSON_SOURCE = "nvarguscamerasrc ! video/x-raw(memory:NVMM),framerate=30/1 ! nvvidconv"
_JETSON_REMEDY = (
    "Close other programs that use it, check its ribbon cable, "
    "then run `sudo systemctl restart nvargus-daemon`."
)


def is_jetson() -> bool:
    return Path("/etc/nv_tegra_release").exists()


def open_jetson_camera() -> "GStreamerCamera":
    return GStreamerCamera("Jetson camera", _JETSON_SOURCE, _JETSON_REMEDY)


class GStreamerCamera:
    """Raw frames from a pipeline whose last element can give RGBA at any size."""

    def __init__(self, name: str, source: str, remedy: str, timeout_s: float = READ_TIMEOUT_S) -> None:
        self.name, self._remedy = name, remedy
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        # Not standard output, where NVIDIA's source prints. A socket gives a whole frame in one call.
        self._frames, sink = socket.socketpair()
        seconds, fraction = divmod(timeout_s, 1)
        timeval = struct.pack("ll", int(seconds), int(fraction * 1e6))
        self._frames.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeval)
        pipeline = (
            f"{source} ! video/x-raw,format=RGBA,width={WIDTH},height={HEIGHT} "
            f"! queue leaky=downstream max-size-buffers=1 ! fdsink fd={sink.fileno()} sync=false"
        )
        try:
            with sink:
                self._process = subprocess.Popen(
                    ["gst-launch-1.0", "--quiet", "--no-fault", *pipeline.split()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=self._messages,
                    pass_fds=[sink.fileno()],
                )
        except FileNotFoundError as error:
            self._frames.close()
            self._messages.close()
            raise NoCameraError(
                f"{name} needs GStreamer. Run `sudo apt install gstreamer1.0-tools`."
            ) from error
        try:
            self.read()  # The program starts whether or not there is a camera.
        except CameraError:
            self.close()
            raise

    def read(self) -> Frame:
        rgba = np.empty((HEIGHT, WIDTH, 4), np.uint8)
        missing = rgba.reshape(-1).data
        while missing:
            try:
                count = self._frames.recv_into(missing, 0, socket.MSG_WAITALL)
            except BlockingIOError as error:
                raise CameraError(f"{self.name} has stopped sending pictures. {self._remedy}") from error
            if not count:
                raise CameraError(f"{self.name} failed: {self._cause()}. {self._remedy}")
            missing = missing[count:]
        return Frame(np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8))

    def _cause(self) -> str:
        self._messages.seek(0)
        return self._messages.readline(200).decode(errors="replace").strip(" .\n") or "its stream ended"

    def close(self) -> None:
        # A source that is killed outright can leave NVIDIA's camera daemon holding the camera.
        self._frames.close()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._messages.close()
