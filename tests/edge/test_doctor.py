import json
import shutil
import socket
import threading
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

from cottonscout import Diagnoser
from cottonscout.backends import load_network
from cottonscout.backends.reference import check_images, deviation
from cottonscout.bench.heat import Heat
from cottonscout.bundle import Bundle
from cottonscout.camera import choice
from cottonscout.cli import main
from cottonscout.doctor import hardware, storage, time_and_place
from cottonscout.doctor.model import check_model
from cottonscout.errors import BundleError
from cottonscout.logbook.book import Logbook, log_path
from cottonscout.position import Fix

NOW = datetime.now(timezone.utc)


def with_answers(bundle, change=np.array):
    """The bundle, storing its own answers after `change`."""
    tier = bundle.manifest.tiers["fast"]
    network = load_network(bundle, "fast", 1)
    logits = change([network.run(image)["logits"] for image in check_images(tier.input_size)])
    tiers = {"fast": replace(tier, reference_logits=tuple(map(tuple, logits.tolist())))}
    Bundle(bundle.folder, replace(bundle.manifest, tiers=tiers)).save()
    return Bundle.open(bundle.folder)


@pytest.fixture
def bundle(make_bundle):
    return with_answers(make_bundle(tiers=("fast",)))


@pytest.fixture
def doctor(bundle, home, paint_leaf, tmp_path):
    """Runs the command on a sound device with no GPS, and gives its exit status and findings by check."""
    (home / "settings.toml").write_text("gpsd_port = 0")
    Image.fromarray(paint_leaf()).save(tmp_path / "leaf.png")

    def run(camera=tmp_path / "leaf.png"):
        arguments = ["doctor", "--model", str(bundle.folder), "--camera", str(camera)]
        result = CliRunner().invoke(main, [*arguments, "--json"], catch_exceptions=False)
        findings = {found["check"]: found for found in map(json.loads, result.stdout.splitlines())}
        assert all(found["remedy"] for found in findings.values() if found["status"] != "ok")
        return result.exit_code, findings

    return run


@pytest.fixture
def gpsd(home, doctor, monkeypatch):
    """A server that sends its first client the reports, and that the settings point at."""
    monkeypatch.setattr(time_and_place, "FIX_S", 1.0)
    done = threading.Event()

    def serve(reports):
        with server.accept()[0] as link:
            link.sendall("".join(json.dumps(report) + "\n" for report in reports).encode())
            done.wait()

    def start(*reports):
        server.listen()
        threading.Thread(target=serve, args=(reports,), daemon=True).start()

    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        (home / "settings.toml").write_text(f"gpsd_port = {server.getsockname()[1]}")
        yield start
        done.set()


def position_at(time):
    return {"class": "TPV", "mode": 3, "time": time.isoformat(), "lat": 21.1, "lon": 79.0, "eph": 4.2}


def test_a_sound_device_passes(doctor, gpsd):
    gpsd(position_at(datetime.now(timezone.utc)))
    status, findings = doctor()
    assert status == 0
    assert {findings[name]["status"] for name in ("model", "camera", "log", "clock", "gps")} == {"ok"}
    assert "within 4 m" in findings["gps"]["detail"]


def test_people_get_a_line_a_check_and_the_remedy(doctor, tmp_path):
    result = CliRunner().invoke(
        main, ["doctor", "--model", str(tmp_path), "--camera", str(tmp_path / "leaf.png")]
    )
    fault, remedy, camera, *_ = result.stdout.splitlines()
    assert result.exit_code == 1
    assert fault.split()[:2] == ["fault", "model"] and "Copy the bundle" in remedy
    assert camera.split()[:2] == ["ok", "camera"]


def test_a_backend_that_fails_is_not_used_until_it_passes(doctor, bundle):
    with_answers(bundle, lambda logits: np.flip(logits, 1))
    status, findings = doctor()
    assert (status, findings["model"]["status"]) == (1, "fault")
    with pytest.raises(BundleError, match="does not reproduce"):
        Diagnoser(bundle.folder)
    bundle.save()
    assert Diagnoser(bundle.folder).backend == "tflite"
    assert doctor()[0] == 0


def test_a_damaged_model_file_is_named(doctor, bundle):
    (bundle.folder / "fast.tflite").write_bytes(b"half")
    assert "fast.tflite does not match its checksum" in doctor()[1]["model"]["detail"]


def test_a_bundle_without_answers_is_not_called_checked(make_bundle):
    assert [finding.status for finding in check_model(make_bundle().folder)] == ["warning", "warning"]


def test_the_shipped_files_give_their_stored_answers_on_this_runtime():
    assert {finding.status for finding in check_model(None)} == {"ok"}


def test_an_unknown_backend_is_refused(bundle, monkeypatch):
    monkeypatch.setenv("COTTONSCOUT_BACKEND", "gpu")
    with pytest.raises(BundleError, match="choose from coreml"):
        Diagnoser(bundle)


@given(st.floats(-1e3, 1e3), st.floats(0, 2))
def test_deviation_ignores_an_offset_and_measures_a_change_of_scale(offset, scale):
    reference = np.array([[4.0, -1, 0], [0, 2, -3]])
    assert deviation(scale * reference + offset, reference) == pytest.approx(abs(scale - 1), abs=1e-6)


@pytest.mark.parametrize("logits", [[[np.nan, 0]], [[1, 0, 0]]])
def test_answers_that_cannot_be_compared_fail(logits):
    assert deviation(logits, [[1, 0]]) == np.inf


def test_no_camera_is_a_warning_unless_one_was_named(doctor, tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "_candidates", tuple)
    status, findings = doctor("auto")
    assert (status, findings["camera"]["status"]) == (0, "warning")
    status, findings = doctor(tmp_path / "missing.mp4")
    assert (status, findings["camera"]["status"]) == (1, "fault")


def test_a_covered_lens_is_noticed(doctor, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_MOST_FRAMES", 1)
    Image.new("RGB", (64, 48)).save(tmp_path / "black.png")
    assert "Uncover" in doctor(tmp_path / "black.png")[1]["camera"]["remedy"]


@pytest.mark.parametrize(("free", "status"), [(5e9, "ok"), (5e8, "warning"), (1e6, "fault")])
def test_free_space_is_judged(free, status, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    assert storage.check_disk().status == status


def test_a_home_that_cannot_be_written_is_a_fault(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("COTTONSCOUT_HOME", str(tmp_path / "file" / "home"))
    assert storage.check_disk().status == "fault"


def test_a_damaged_log_is_a_fault_and_is_left_alone():
    Logbook().close()
    assert storage.check_log().detail == "0 records"
    whole = log_path().read_bytes()
    log_path().write_bytes(damaged := whole[: len(whole) // 2].ljust(len(whole), b"\xff"))
    assert storage.check_log().status == "fault"
    assert log_path().read_bytes() == damaged


def test_bad_settings_do_not_stop_the_other_checks(doctor, home):
    (home / "settings.toml").write_text("gpsd_port = 0\ncamra = 1")
    status, findings = doctor()
    assert (status, findings["settings"]["status"], findings["model"]["status"]) == (1, "fault", "ok")


def test_gpsd_that_is_away_is_a_warning(doctor, gpsd):
    status, findings = doctor()
    assert status == 0 and "no gpsd at" in findings["gps"]["detail"]


def test_gpsd_without_a_fix_is_a_warning(doctor, gpsd):
    gpsd({"class": "TPV", "mode": 1})
    assert "open sky" in doctor()[1]["gps"]["remedy"]


def test_the_clock_is_compared_with_gps(doctor, gpsd):
    gpsd(position_at(NOW + timedelta(days=3)))
    assert "but GPS says" in doctor()[1]["clock"]["detail"]


@pytest.mark.parametrize(
    ("time", "source", "status"),
    [(NOW, "clock", "ok"), (NOW, "unverified_clock", "warning"), (NOW.replace(1970, 1, 1), "clock", "fault")],
)
def test_the_clock_is_judged_without_gps(time, source, status):
    assert time_and_place.judge_clock(Fix(time, source), Fix(time, source)).status == status


@pytest.mark.parametrize(
    ("heat", "statuses"),
    [(Heat(), []), (Heat(50, ()), ["ok"]), (Heat(83), ["warning"]), (Heat(50, ("undervoltage",)), ["fault"])],
)
def test_heat_and_power_are_judged(heat, statuses, monkeypatch):
    monkeypatch.setattr(hardware, "read_heat", lambda: heat)
    assert [finding.status for finding in hardware.check_heat()] == statuses
