"""The installers, with stand-ins for the system's programs that note how they were called.

deploy/check-arm64.sh runs the Pi's installer for real.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >>"$HOME/calls"
case "${0##*/} $*" in
"dpkg "*) echo "$ARCHITECTURE" ;;
"dpkg-query "*python3-venv) echo installed ;;
"uname "*) echo "Darwin $ARCHITECTURE" ;;
"sudo "*) exec "$@" ;;
*" -V") echo "Python $VERSION" ;;
*"-m venv"*) for venv; do :; done; mkdir -p "$venv/bin"; ln -sf "$0" "$venv/bin/python"
    ln -sf "$0" "$venv/bin/cottonscout" ;;
*BUNDLE*) mkdir -p "$HOME/shipped"; echo "$HOME/shipped" ;;
esac
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    subprocess.run(["shellcheck", "-x", *DEPLOY.glob("*.sh")], cwd=DEPLOY.parent, check=True)


@needs("systemd-analyze")
def test_the_unit_passes_systemd_analyze():
    result = subprocess.run(
        ["systemd-analyze", "verify", DEPLOY / "cottonscout@.service"], capture_output=True
    )
    assert result.returncode == 0
    assert b"cottonscout" not in result.stderr


@pytest.fixture
def user(tmp_path):
    folder = tmp_path / "a user"
    (folder / "bin").mkdir(parents=True)
    for name in (
        "python3",
        "dpkg",
        "dpkg-query",
        "apt-get",
        "sudo",
        "usermod",
        "systemctl",
        "install",
        "uname",
    ):
        (folder / "bin" / name).write_text(STAND_IN)
        (folder / "bin" / name).chmod(0o755)
    return folder


@pytest.fixture
def install(user):
    def run(script, version, *options, architecture="arm64"):
        (user / "calls").write_text("")
        variables = {
            "HOME": str(user),
            "PATH": f"{user / 'bin'}:{os.environ['PATH']}",
            "PYTHON": str(user / "bin" / "python3"),
            "VERSION": version,
            "ARCHITECTURE": architecture,
        }
        result = subprocess.run(
            ["bash", DEPLOY / script, *options], env=variables, capture_output=True, text=True
        )
        return result, (user / "calls").read_text()

    return run


@pytest.fixture
def wheelhouse(tmp_path):
    def make(system):
        folder = shutil.copytree(DEPLOY, tmp_path / "a stick")
        (folder / "wheels").mkdir()
        (folder / "wheels" / "pip-1.whl").touch()
        (folder / "wheels" / "cottonscout-1.whl").touch()
        (folder / "system").write_text(f"{system}\n")
        return folder

    return make


@pytest.mark.parametrize(
    ("script", "version", "wanted", "unwanted"),
    [
        (
            "install-raspberry-pi.sh",
            "3.11.2",
            ["python3-picamera2", "--system-site-packages", "numpy<2"],
            "coreml",
        ),
        ("install-raspberry-pi.sh", "3.13.5", ["--system-site-packages", "numpy>=2"], "numpy<2"),
        ("install-jetson.sh", "3.10.12", ["gstreamer1.0-tools", "[explain]"], "--system-site-packages"),
        ("install-macos.sh", "3.13.0", ["[explain,coreml]"], "apt-get"),
    ],
)
def test_an_installer_can_run_twice(install, user, script, version, wanted, unwanted):
    for first in (True, False):
        result, calls = install(script, version)
        assert result.returncode == 0, result.stderr
        assert all(part in calls for part in wanted)
        assert unwanted not in calls and "systemctl" not in calls
        assert ("--clear" in calls) == first
        assert calls.endswith("cottonscout doctor\n")
        assert (user / ".local/bin/cottonscout").exists()


def test_the_service_is_enabled_on_request(install):
    _, calls = install("install-jetson.sh", "3.10.12", "--service")
    assert "cottonscout@.service /etc/systemd/system/" in calls
    assert "systemctl enable cottonscout@" in calls


def test_a_wheelhouse_needs_no_network(install, wheelhouse):
    result, calls = install(wheelhouse("bookworm") / "install-raspberry-pi.sh", "3.11.2")
    assert result.returncode == 0
    assert "apt-get" not in calls and "sudo apt install python3-picamera2 gpsd" in result.stderr
    assert [("--no-index" in line) for line in calls.splitlines() if " install " in line] == [True, True]


def test_a_macs_wheelhouse_carries_the_core_ml_packages(install, wheelhouse, user):
    folder = wheelhouse("macos")
    (folder / "bundle" / "fast.float16.mlpackage").mkdir(parents=True)
    (folder / "bundle" / "manifest.json").touch()
    for _ in range(2):
        assert install(folder / "install-macos.sh", "3.13.0")[0].returncode == 0
    assert sorted(path.name for path in (user / "shipped").rglob("*")) == [
        "fast.float16.mlpackage",
        "manifest.json",
    ]


def test_a_wheelhouse_for_another_system_is_refused(install, wheelhouse):
    result, _ = install(wheelhouse("bookworm") / "install-raspberry-pi.sh", "3.13.5")
    assert "wheelhouse.sh trixie" in result.stderr


@pytest.mark.parametrize(
    ("script", "version", "architecture", "options", "message"),
    [
        ("install-raspberry-pi.sh", "3.11.2", "armhf", [], "64-bit"),
        ("install-raspberry-pi.sh", "3.9.2", "arm64", [], "Bookworm or Trixie"),
        ("install-raspberry-pi.sh", "3.11.2", "arm64", ["--bundle"], "manifest.json"),
        ("install-jetson.sh", "3.8.10", "arm64", [], "JetPack 6"),
        ("install-macos.sh", "3.13.0", "x86_64", [], "Apple silicon"),
    ],
)
def test_an_unfit_system_is_refused_before_any_change(
    install, script, version, architecture, options, message
):
    result, calls = install(script, version, *options, architecture=architecture)
    assert result.returncode == 1 and message in result.stderr
    assert "venv" not in calls and "apt-get" not in calls
