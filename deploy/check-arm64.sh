#!/usr/bin/env bash
# Runs the real aarch64 wheels under qemu-user with Debian Bookworm's arm64 Python: installs from the
# wheelhouse with the Pi's installer, diagnoses the photos of a CSV's test split, and compares the answers
# with this machine's. Needs Debian's qemu-user-static and mmdebstrap, and the checkout's .venv.
# Emulation says nothing about speed.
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
# A script stands in for the interpreter, so that the kernel needs no binfmt handler. The Cortex-A72 is
# a Pi 4's processor, which decides the kernels that XNNPACK picks.
cat >"$root/usr/bin/emulated-python" <<WRAPPER
#!/bin/sh
exec qemu-aarch64-static -cpu "\${CPU:-cortex-a72}" -L "$root" -0 "\$0" "$root/usr/bin/python3.11" "\$@"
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
