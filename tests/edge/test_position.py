import io
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from datetime import datetime, timedelta, timezone
from functools import reduce
from operator import xor

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from cottonscout.photos import open_photo
from cottonscout.position import Position, clock_fix
from cottonscout.position.exif import photo_fix
from cottonscout.position.gpsd import Gpsd

LOOPBACK = "127.0.0.1"
NOON = datetime(2026, 7, 6, 12, tzinfo=timezone.utc)
PLACE = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: (12, 30, 0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (45, 15, 0),
}


def eventually(check, seconds=40):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.01)
    return found


def saved_fix(times, place):
    exif, stream = Image.Exif(), io.BytesIO()
    exif[IFD.Exif], exif[IFD.GPSInfo] = times, place
    Image.new("RGB", (8, 8)).save(stream, "JPEG", exif=exif)
    return photo_fix(Image.open(stream).getexif())


def test_a_photo_gives_its_own_time_and_position():
    fix = saved_fix({Base.DateTimeOriginal: "2026:07:06 09:00:00", Base.OffsetTimeOriginal: "-03:00"}, PLACE)
    assert (fix.time, fix.time_source, fix.position) == (NOON, "photo", Position(-12.5, -45.25, "photo"))


@pytest.mark.parametrize("written", ["0000:00:00 00:00:00", "    :  :     :  :  ", "0001:01:01 00:00:00", ""])
def test_a_photo_with_no_usable_time_gets_the_clocks(written):
    fix = saved_fix({Base.DateTimeOriginal: written}, PLACE)
    assert (fix.time_source, fix.position.latitude) == (clock_fix().time_source, -12.5)


@pytest.mark.parametrize(
    "fault",
    [
        {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)},
        {GPS.GPSLatitude: (91, 0, 0)},
        {GPS.GPSLatitudeRef: ""},
        {GPS.GPSStatus: "V"},
    ],
)
def test_a_camera_without_a_fix_gives_no_position(fault):
    assert saved_fix({}, PLACE | fault).position is None


def test_real_photos(shared_data):
    fixes = {}
    for path in (shared_data / "formats").iterdir():
        with open_photo(path) as image:
            fixes[path.name] = photo_fix(image.getexif())
    assert fixes["IMG_5195.HEIC"].time.isoformat() == "2021-04-11T15:47:53-05:00"
    assert fixes["DSCN0010.jpg"].position == Position(43.4674483, 11.8851267, "photo")
    assert fixes["Landscape_1.jpg"].position is None


def test_a_boards_clock_is_unverified_until_the_network_sets_it(tmp_path, monkeypatch):
    monkeypatch.setattr("cottonscout.position.fix._BOARD", tmp_path)
    monkeypatch.setattr("cottonscout.position.fix._SET_BY_NETWORK", tmp_path / "synchronized")
    assert clock_fix().time_source == "unverified_clock"
    (tmp_path / "synchronized").touch()
    assert clock_fix().time_source == "clock"


def nmea(seconds, valid):
    for second in seconds:
        clock = f"{NOON + timedelta(seconds=second):%H%M%S}.00"
        place = "1230.000,S,04515.000,W" if valid else ",,,"
        for body in (
            f"GPGGA,{clock},{place},{valid:d},{8 * valid:02},0.9,545.4,M,46.9,M,,",
            f"GPRMC,{clock},{'VA'[valid]},{place},0.5,84.4,060726,,,{'NA'[valid]}",
        ):
            yield f"${body}*{reduce(xor, body.encode()):02X}\r\n"


@contextmanager
def real_gpsd(port, sentences, folder):
    if not (shutil.which("gpsfake") and shutil.which("gpsd", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs gpsd and gpsfake")
    (folder / "receiver.nmea").write_text("".join(sentences))
    command = ["gpsfake", "-q", "-n", "-c", "0.03", "-P", str(port), folder / "receiver.nmea"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    fake = subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(folder)}, start_new_session=True, **quiet
    )
    try:
        yield fake
    finally:
        os.killpg(fake.pid, signal.SIGTERM)
        os.killpg(fake.pid, signal.SIGCONT)
        fake.wait(20)


def test_a_real_gpsd_that_starts_late_loses_its_fix_and_falls_silent(tmp_path, monkeypatch):
    monkeypatch.setattr("cottonscout.position.gpsd.RETRY_S", 0.1)
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    with Gpsd(LOOPBACK, port, max_age_s=600) as patient, Gpsd(LOOPBACK, port, max_age_s=0.5) as strict:
        assert (patient.fix().position, patient.fix().time_source) == (None, clock_fix().time_source)
        with real_gpsd(port, [*nmea(range(20), True), *nmea(range(20, 30), False)], tmp_path) as fake:
            position = eventually(lambda: patient.fix().position)
            assert (position.latitude, position.longitude, position.source) == (-12.5, -45.25, "gps")
            eventually(lambda: patient.fix().position is None)

            eventually(lambda: strict.fix().position)
            os.kill(fake.pid, signal.SIGSTOP)  # The receiver hangs, while gpsd stays up.
            eventually(lambda: strict.fix().position is None)
            assert strict.connected
            assert strict.fix().time_source == "gps"
            assert timedelta() < strict.fix().time - NOON < timedelta(minutes=2)


def test_junk_is_passed_over_and_a_repeated_fix_goes_stale():
    report = {"class": "TPV", "mode": 3, "time": "2026-07-06T12:00:00.000Z", "lat": 1.5, "lon": 2.5}
    line = json.dumps(report).encode() + b"\n"
    with socket.create_server((LOOPBACK, 0)) as server, Gpsd(*server.getsockname(), max_age_s=1) as gpsd:
        server.settimeout(20)
        with closing(server.accept()[0]) as link:
            link.sendall(b'\xff{\n[]\n{"class":"TPV","mode":3,"lat":999}\n' + line)
            assert eventually(lambda: gpsd.fix().position) == Position(1.5, 2.5, "gps")
            eventually(lambda: link.sendall(line) or gpsd.fix().position is None)
