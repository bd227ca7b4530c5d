import queue
from contextlib import closing, suppress

import pytest

from cottonscout.camera import CameraError, Feed, Frame


class ScriptedCamera:
    name = "scripted"

    def __init__(self, *steps):
        self.steps, self.closed, self.reads = queue.Queue(), False, 0
        for step in steps:
            self.steps.put(step)

    def read(self):
        self.reads += 1
        if isinstance(step := self.steps.get(), Exception):
            raise step
        return Frame(step)

    def close(self):
        self.closed = True


def frame_or_none(feed):
    with suppress(CameraError):
        return feed.take(0.01)


def test_a_slow_reader_gets_the_newest_frame_and_gets_it_once(wait_until):
    camera = ScriptedCamera(1, 2, 3)
    with closing(Feed(lambda: camera)) as feed:
        wait_until(lambda: camera.reads == 4)
        assert feed.take(1).pixels == 3
        assert feed.take(0.01) is None
        camera.steps.put(CameraError("the end"))


def test_a_camera_that_is_unplugged_is_reported_and_opened_again(wait_until):
    first, second, sockets = ScriptedCamera(CameraError("unplugged")), ScriptedCamera(7), []

    def opener():
        if not sockets:
            raise CameraError("unplugged")
        return sockets.pop()

    with closing(Feed(opener, first, retry_s=0.01)) as feed:
        wait_until(lambda: first.closed)
        with pytest.raises(CameraError, match="unplugged"):
            feed.take(0.5)
        sockets.append(second)
        assert wait_until(lambda: frame_or_none(feed)).pixels == 7
        second.steps.put(CameraError("the end"))


def test_a_hung_camera_is_left_behind_and_its_late_frame_ignored(wait_until):
    hung, fresh = ScriptedCamera(), ScriptedCamera(7)
    with closing(Feed(lambda: fresh, hung, hung_s=0.3)) as feed:
        with pytest.raises(CameraError, match="hung"):
            feed.take(0.4)
        wait_until(lambda: fresh.reads >= 2)
        hung.steps.put("late")
        wait_until(lambda: hung.closed)
        assert feed.take(1).pixels == 7
        fresh.steps.put(CameraError("the end"))
