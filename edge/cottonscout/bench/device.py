"""What machine this is."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cottonscout.backends import runtime_name
from cottonscout.engine import available_cores


@dataclass(frozen=True)
class Device:
    board: str
    cpu: str
    cores: int
    memory_mb: int
    system: str
    runtime: str

    def __str__(self) -> str:
        machine = f"{self.cpu}, {self.cores} core{'s' * (self.cores > 1)}, {self.memory_mb / 1024:.1f} GB"
        return f"{self.board}: {machine}; {self.system}; {self.runtime}"


def describe_device(root: Path = Path("/")) -> Device:
    if sys.platform == "darwin":
        board, cpu = _output("sysctl", "-n", "hw.model"), _output("sysctl", "-n", "machdep.cpu.brand_string")
        system = f"macOS {platform.mac_ver()[0]}"
    else:
        board = _text(root / "proc/device-tree/model") or _text(root / "sys/class/dmi/id/product_name")
        # /proc/cpuinfo has only part numbers for a 64-bit Arm core.
        cpu = ", ".join(dict.fromkeys(re.findall(r"^\s*Model name:\s*(.+)", _output("lscpu"), re.MULTILINE)))
        system = platform.system()
        with suppress(OSError):
            system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return Device(
        board=board or "Unnamed board",
        cpu=cpu or platform.machine(),
        cores=available_cores(),
        memory_mb=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20,
        system=f"{system}, {platform.machine()}",
        runtime=f"Python {platform.python_version()}, {runtime_name('tflite')}",
    )


def peak_memory_mb() -> float:
    """The most memory that this process has held."""
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux, `ru_maxrss` starts from the parent's.
    return int(_text(Path("/proc/self/status")).partition("VmHWM:")[2].split()[0]) / 1024


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def _output(*command: str) -> str:
    try:
        return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"}).strip()
    except (OSError, subprocess.SubprocessError):
        return ""
