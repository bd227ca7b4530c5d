import json
import os
import signal
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from cottonscout import Diagnoser
from cottonscout.bench import trial
from cottonscout.bench.device import describe_device
from cottonscout.bench.heat import Heat, read_heat
from cottonscout.bench.timing import MIN_FRAMES, Timing, time_tier
from cottonscout.cli import main


def bench(*arguments, status=0):
    result = CliRunner().invoke(main, ["bench", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(scope="module")
def saved(make_bundle, tmp_path_factory):
    """A real run, with the budgets of a settings file."""
    folder = tmp_path_factory.mktemp("runs")
    (folder / "settings.toml").write_text("frame_budget_ms = 1\ncapture_budget_ms = 5000\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COTTONSCOUT_HOME", str(folder))
        options = ("--model", make_bundle().folder, "--threads", 1, "--seconds", 0.05)
        printed = bench(*options, "--json", "--out", folder / "desk.json").stdout
    assert json.loads(printed) == json.loads((folder / "desk.json").read_bytes())
    return folder / "desk.json"


def test_percentiles_and_budgets():
    timing = Timing.of_frames({"network": ms - 0.5, "total": ms} for ms in range(1, 102))
    assert (timing.p50_ms, timing.p90_ms, timing.p99_ms, timing.frames) == (51, 91, 100, 101)
    assert (timing.stages["network"].p50_ms, timing.fps) == (50.5, 19.61)
    assert timing.meets(91) and not timing.meets(90)


def test_a_slow_device_still_times_a_few_frames(make_bundle):
    assert time_tier(Diagnoser(make_bundle()), seconds=0).frames == MIN_FRAMES


def test_a_run_has_every_figure_for_every_tier(saved):
    run = json.loads(saved.read_bytes())
    assert (run["name"], run["budgets_ms"]) == ("desk", {"frame": 1, "capture": 5000})
    assert all(run["device"].values())
    assert [(row["tier"], row["backend"], row["threads"]) for row in run["results"]] == [
        ("fast", "tflite", 1),
        ("careful", "tflite", 1),
    ]
    for row in run["results"]:
        assert 0 < row["stages"]["network"]["p50_ms"] < row["p50_ms"] <= row["p90_ms"] <= row["p99_ms"]
        assert row["load_ms"] > 0 and row["first_answer_ms"] > 0 and 20 < row["peak_memory_mb"] < 250
        assert row["budgets_met"] == {"frame": row["p90_ms"] <= 1, "capture": True}


def test_a_sustained_run_shows_the_heat_and_keeps_its_figures_on_ctrl_c(make_bundle, monkeypatch):
    readings = [Heat(83.0, ("throttled",)), Heat(61.0, ())]

    def heat_then_ctrl_c():
        if not readings:
            os.kill(os.getpid(), signal.SIGINT)
        return readings.pop()

    monkeypatch.setattr(trial, "read_heat", heat_then_ctrl_c)
    result = bench("--model", make_bundle().folder, "--sustained", 5, "--threads", 1, status=1)
    assert "Stopped during careful" in result.stderr
    assert result.stdout.count("61 °C, not throttled") == 1
    assert result.stdout.count("83 °C, throttled") == 2


def test_a_tier_that_does_not_load_is_reported_and_the_others_are_timed(make_bundle):
    bundle = make_bundle()
    (bundle.folder / "careful.tflite").write_text("damaged")
    result = bench("--model", bundle.folder, "--threads", 1, "--seconds", 0.01, "--json", status=1)
    assert "careful.tflite does not match its checksum" in result.stderr
    assert [row["tier"] for row in json.loads(result.stdout)["results"]] == ["fast"]


def test_compares_runs_in_a_table_and_a_chart(saved, tmp_path):
    slow = json.loads(saved.read_bytes()) | {"name": "<b>Pi & co\x1b[2J", "model": "other"}
    for row in slow["results"]:
        row |= {key: 8 * row[key] for key in ("p50_ms", "p90_ms", "p99_ms")}
    (tmp_path / "slow.json").write_text(json.dumps(slow))
    text = bench("compare", tmp_path / "slow.json", saved, "--chart", tmp_path / "chart.svg").stdout
    assert text.count("8.0x") == 2 and "different models" in text and "\x1b" not in text
    chart = ElementTree.parse(tmp_path / "chart.svg").getroot()
    assert sum((part.text or "").startswith("<b>Pi & co") for part in chart) == 2
    quick_bar, slow_bar = [float(part.get("width")) for part in chart if part.get("fill") == "#0072b2"][:2]
    assert slow_bar / quick_bar == pytest.approx(8, rel=0.1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "not a saved run"), ('{"format": 1}', "missing required field"), ('{"format": 2}', "upgrade")],
)
def test_refuses_a_file_that_is_no_run(tmp_path, content, cause):
    (tmp_path / "run.json").write_text(content)
    message = bench("compare", tmp_path / "run.json", status=1).stderr
    assert "run.json" in message and cause in message


def test_never_writes_over_a_file(saved):
    assert "exists" in bench("--out", saved, status=2).stderr


def test_reads_the_processors_heat_and_what_a_pi_says_of_throttling(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert str(read_heat(tmp_path)) == "not reported"
    zones = {"cpu-thermal": "81234\n", "soc0-thermal": "", "PMIC-Die": "100000\n"}
    for number, (kind, reading) in enumerate(zones.items()):
        (zone := tmp_path / f"thermal_zone{number}").mkdir()
        (zone / "type").write_text(kind)
        (zone / "temp").write_text(reading)
    (tmp_path / "vcgencmd").write_text("#!/bin/sh\necho throttled=0x70005\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    heat = read_heat(tmp_path)
    assert heat == Heat(81.234, ("undervoltage", "throttled")) and heat.hot


@pytest.mark.skipif(sys.platform != "linux", reason="a Mac has no device tree")
def test_names_the_board(tmp_path):
    (tmp_path / "proc/device-tree").mkdir(parents=True)
    (tmp_path / "proc/device-tree/model").write_text("Raspberry Pi 5 Model B Rev 1.0\0")
    assert describe_device(tmp_path).board == "Raspberry Pi 5 Model B Rev 1.0"
