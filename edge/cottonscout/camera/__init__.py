"""Cameras, videos and folders of photos behind one interface: `open_camera(choice).read()`."""

from cottonscout.camera.choice import is_replay, open_camera
from cottonscout.camera.feed import Feed
from cottonscout.camera.frames import Camera, CameraError, Frame, NoCameraError

__all__ = ["Camera", "CameraError", "Feed", "Frame", "NoCameraError", "is_replay", "open_camera"]
