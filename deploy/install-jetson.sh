#!/usr/bin/env bash
# Installs cottonscout for this user on a Jetson with JetPack 6. Run it again to upgrade.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"
read_options "$@"

python=${PYTHON:-/usr/bin/python3}
if [[ $(dpkg --print-architecture 2>/dev/null) != arm64 || $("$python" -V) != "Python 3.10."* ]]; then
    fail "this installer needs a Jetson with JetPack 6: LiteRT does not load on JetPack 5"
fi
choose_system jetpack6

install_system_packages python3-venv gstreamer1.0-tools gstreamer1.0-plugins-base gpsd
install_app "$python"
set_up_linux
finish
