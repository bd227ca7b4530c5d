#!/usr/bin/env bash
# Runs the real aarch64 wheels under qemu-user with Debian Bookworm's arm64 Python: installs from the
# wheelhouse with the Pi's installer, diagnoses the photos of a CSV's test split, and compares the answers
# with this machine's. Needs Debian's qemu-user-static and mmdebstrap, and the checkout's .venv.
# CPU=cortex-a72 emulates a Pi 4 in place of a Pi 5. Emulation says nothing about speed.
set -euo pipefail

if (($# < 1)) || [[ ! -f $1 ]]; then
    echo "Usage: $0 LABELS.csv [PHOTOS FOR THE CAREFUL TIER, default 20]" >&2
    exit 2
fi
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$checkout/build/arm64
root=$work/root
mkdir -p "$work/home/data" "$work/bin"

if [[ ! -d $root ]]; then
    rm -rf "$root.part"
    mmdebstrap --variant=extract --architectures=arm64 --include=python3-venv,libstdc++6 bookworm "$root.part"
    mv "$root.part" "$root"
fi
# The processor decides which kernels XNNPACK picks. It reads this file, and crashes on an x86 one.
case ${CPU:=cortex-a76} in
cortex-a72) part=0xd08 ;;
cortex-a76) part=0xd0b ;;
*) echo "CPU is cortex-a72 (Pi 4) or cortex-a76 (Pi 5)" >&2 && exit 2 ;;
esac
mkdir -p "$root/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %d\nCPU implementer\t: 0x41\nCPU architecture: 8\n' "$core"
    printf 'CPU variant\t: 0x4\nCPU part\t: %s\nCPU revision\t: 1\n\n' "$part"
done >"$root/proc/cpuinfo"
# A script stands in for the interpreter, so that the kernel needs no binfmt handler.
cat >"$root/usr/bin/emulated-python" <<WRAPPER
#!/bin/sh
exec qemu-aarch64-static -cpu $CPU -L "$root" -0 "\$0" "$root/usr/bin/python3.11" "\$@"
WRAPPER
printf '#!/bin/sh\necho arm64\n' >"$work/bin/dpkg"
# The installer is to change nothing on this machine.
printf '#!/bin/sh\n' >"$work/bin/sudo"
chmod +x "$root/usr/bin/emulated-python" "$work"/bin/*

"$checkout/deploy/wheelhouse.sh" bookworm "$work/wheelhouse"
export COTTONSCOUT_HOME=$work/home/data
echo "gpsd_port = 0" >"$COTTONSCOUT_HOME/settings.toml"
# Compiling every module of every package would take most of the emulated time.
PIP_COMPILE=0 HOME=$work/home PATH=$work/bin:$PATH PYTHON=$root/usr/bin/emulated-python SUDO_USER='' \
    bash "$work/wheelhouse/install-raspberry-pi.sh"

"$checkout/.venv/bin/python" "$checkout/deploy/compare_answers.py" "$1" "$checkout/.venv/bin/cottonscout" \
    "$work/home/.local/bin/cottonscout" --careful "${2:-20}"
