#!/usr/bin/env bash
# Installs cottonscout for this user on a Mac with Apple silicon. Run it again to upgrade.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"
read_options "$@"

[[ $(uname -sm) == "Darwin arm64" ]] || fail "this installer needs macOS on Apple silicon"
! $service || fail "--service is for Linux devices"
choose_system macos

versions=(3.13 3.12 3.11 3.10)
! is_wheelhouse || versions=("$python_version")
python=${PYTHON:-}
for version in "${versions[@]}"; do
    python=${python:-$(command -v "python$version" || true)}
done
[[ $python ]] || fail "install Python $python_version first, from python.org or with Homebrew"

install_app "$python"
finish
