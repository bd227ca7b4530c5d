from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from cottonscout.camera import CameraError, is_replay, open_camera
from cottonscout.camera.replay import FolderCamera


def test_a_video_plays_every_frame_in_rgb_and_starts_over(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 100, (64, 48))
    for red in (50, 150, 250):
        writer.write(np.full((48, 64, 3), (0, 0, red), np.uint8))
    writer.release()
    path = (tmp_path / "a.avi").rename(tmp_path / "खेत 100%.AVI")
    with closing(open_camera(str(path))) as camera:
        frames = [camera.read() for _ in range(4)]
    assert [frame.pixels[0, 0, 0] for frame in frames] == pytest.approx([50, 150, 250, 50], abs=6)
    assert [frame.lap for frame in frames] == [0, 0, 0, 1]


def test_a_folder_passes_over_what_is_no_photo(tmp_path):
    for name in ("a.png", "c.JPG"):
        Image.new("RGB", (32, 32)).save(tmp_path / name)
    for name in ("b.jpg", "._a.png", "notes.txt"):
        (tmp_path / name).write_text("not a photo")
    camera = FolderCamera(tmp_path, seconds_per_photo=0)
    frames = [camera.read() for _ in range(3)]
    assert [(frame.path.name, frame.lap) for frame in frames] == [("a.png", 0), ("c.JPG", 0), ("a.png", 1)]


@pytest.mark.parametrize(
    "file, choice, message",
    [
        (None, "gone.mp4", "no video file or folder"),
        (None, "", "holds no photos"),
        ("a.mp4", "a.mp4", "not a video"),
        ("a.jpg", "", r"a\.jpg: not an image"),
    ],
)
def test_what_cannot_be_replayed(tmp_path, file, choice, message):
    if file:
        (tmp_path / file).write_text("words")
    with pytest.raises(CameraError, match=message):
        open_camera(str(tmp_path / choice))


def test_only_files_are_replays():
    assert list(filter(is_replay, ["auto", "picamera2", "jetson", "0", "./0", "a.mp4"])) == ["./0", "a.mp4"]
