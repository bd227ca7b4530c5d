# shellcheck shell=bash
# What the installers share. It keeps to bash 3.2, which is what macOS has.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$HOME/.local/lib/cottonscout
service=false
bundle=
[[ ! -d $here/bundle ]] || bundle=$here/bundle

fail() {
    echo "Error: $*" >&2
    exit 1
}

# Sets what an install for a system is made of.
describe_system() {
    extras=explain
    case $1 in
    # Bookworm's picamera2 was built against numpy 1, and OpenCV 4.12 needs numpy 2.
    bookworm) python_version=3.11 platform=manylinux_2_36 pins=("numpy<2" "opencv-python-headless<4.12") ;;
    trixie) python_version=3.13 platform=manylinux_2_40 pins=("numpy>=2,<3") ;;
    jetpack6) python_version=3.10 platform=manylinux_2_35 pins=(numpy) ;;
    macos) python_version=3.13 platform=macosx_14_0 pins=(numpy) extras=explain,coreml ;;
    *) fail "no system is called '$1': choose bookworm, trixie, jetpack6 or macos" ;;
    esac
    export python_version platform
}

read_options() {
    while (($#)); do
        case $1 in
        --service) service=true ;;
        --bundle)
            bundle=${2:-}
            [[ -f $bundle/manifest.json ]] || fail "--bundle needs a folder that holds a manifest.json"
            shift
            ;;
        *)
            echo "Usage: $0 [--service] [--bundle DIR]"
            echo "  --service     start the app on the console at boot (Linux)"
            echo "  --bundle DIR  make this bundle the device's model, in place of the shipped one"
            [[ $1 == -h || $1 == --help ]] && exit 0
            exit 2
            ;;
        esac
        shift
    done
    [[ -z ${SUDO_USER:-} || $EUID != 0 ]] || fail "run this without sudo, as the user who will scout"
}

is_wheelhouse() { [[ -d $here/wheels ]]; }

choose_system() {
    describe_system "$1"
    if is_wheelhouse && [[ $(cat "$here/system") != "$1" ]]; then
        fail "this wheelhouse is for $(cat "$here/system"). Make one with: deploy/wheelhouse.sh $1"
    fi
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_system_packages() {
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if is_wheelhouse; then
        echo "Not installed: ${missing[*]}. When there is a network, run: sudo apt install ${missing[*]}" >&2
    else
        as_root apt-get update
        as_root apt-get install --yes --no-install-recommends "${missing[@]}"
    fi
}

# install_app PYTHON [VENV OPTION...]
install_app() {
    local python=$1 wheel pip_install
    shift
    # After a system upgrade, the old environment's packages belong to a Python that is gone.
    [[ $("$venv/bin/python" -V 2>/dev/null) == "$("$python" -V)" ]] || set -- "$@" --clear
    if is_wheelhouse; then
        # A fresh JetPack has no pip, so it runs from its own wheel.
        "$python" -m venv --without-pip "$@" "$venv"
        pip_install=("$venv/bin/python" "$(echo "$here"/wheels/pip-*.whl)/pip" install)
        pip_install+=(--no-index --find-links "$here/wheels" --disable-pip-version-check)
        wheel=$(echo "$here"/wheels/cottonscout-*.whl)
        "${pip_install[@]}" "${wheel}[$extras]" "${pins[@]}"
        # pip keeps what is installed when the version is the same, even if the model is not.
        "${pip_install[@]}" --quiet --force-reinstall --no-deps "$wheel"
    else
        "$python" -m venv "$@" "$venv"
        "$venv/bin/python" -m pip install --prefer-binary "$(dirname "$here")[$extras]" "${pins[@]}"
    fi
    [[ -z $bundle ]] || install_bundle
    mkdir -p "$HOME/.local/bin"
    ln -sf "$venv/bin/cottonscout" "$HOME/.local/bin/cottonscout"
}

install_bundle() {
    local shipped file
    shipped=$("$venv/bin/python" -I -c 'import cottonscout_models; print(cottonscout_models.BUNDLE)')
    rm -rf "${shipped:?}"/*.mlpackage
    for file in "$bundle"/*.tflite "$bundle"/*.mlpackage "$bundle/manifest.json"; do
        [[ ! -e $file ]] || cp -R "$file" "$shipped/"
    done
}

set_up_linux() {
    local user
    user=$(id -un)
    if ((EUID != 0)) && [[ " $(id -nG "$user") " != *" video "* ]]; then
        as_root usermod -aG video "$user"
        echo "Log in again before you use the camera." >&2
    fi
    if $service; then
        as_root install -m 644 "$here/cottonscout@.service" /etc/systemd/system/
        as_root systemctl daemon-reload
        as_root systemctl enable "cottonscout@$user.service"
        echo "The app will start on the console at the next boot."
    fi
}

finish() {
    [[ :$PATH: == *":$HOME/.local/bin:"* ]] || echo "Add $HOME/.local/bin to your PATH, to run: cottonscout"
    echo "Installed. Checking the device:"
    "$venv/bin/cottonscout" doctor
}
