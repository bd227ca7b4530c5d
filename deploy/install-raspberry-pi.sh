#!/usr/bin/env bash
# Installs cottonscout for this user on 64-bit Raspberry Pi OS, Bookworm or Trixie. Run it again to upgrade.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"
read_options "$@"

# The 32-bit system boots a 64-bit kernel on a Pi 4 or 5, so uname cannot tell.
[[ $(dpkg --print-architecture 2>/dev/null) == arm64 ]] || fail "this installer needs 64-bit Raspberry Pi OS"
# picamera2 is built for the system's Python, and for no other.
python=${PYTHON:-/usr/bin/python3}
case $("$python" -V) in
"Python 3.11."*) choose_system bookworm ;;
"Python 3.13."*) choose_system trixie ;;
*) fail "this installer needs Raspberry Pi OS Bookworm or Trixie" ;;
esac

install_system_packages python3-venv python3-picamera2 gpsd
install_app "$python" --system-site-packages
set_up_linux
finish
