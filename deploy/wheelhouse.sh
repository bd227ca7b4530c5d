#!/usr/bin/env bash
# On any host with a network, makes a folder from which a device installs with none.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

if (($# < 1)) || [[ $1 == -* ]]; then
    echo "Usage: $0 bookworm|trixie|jetpack6|macos [FOLDER]" >&2
    exit 2
fi
system=$1 out=${2:-wheelhouse/$1} checkout=$(dirname "$here")
describe_system "$system"
[[ -f $out/system || -z $(ls -A "$out" 2>/dev/null) ]] || fail "$out holds other files: name a new folder"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
made=$work/made
mkdir "$made"

if [[ $system == macos ]]; then
    installer=install-macos.sh target=aarch64-apple-darwin tags=(--platform "${platform}_arm64")
    export MACOSX_DEPLOYMENT_TARGET=14.0
    PATH=$checkout/.venv/bin:$PATH cottonscout convert --to coreml --out "$made/bundle" ||
        fail "the Core ML packages need cottonscout with its [train] extra on this host"
else
    installer=install-raspberry-pi.sh target=aarch64-$platform tags=(--platform manylinux2014_aarch64)
    [[ $system != jetpack6 ]] || installer=install-jetson.sh
    for glibc in $(seq 17 "${platform##*_}"); do tags+=(--platform "manylinux_2_${glibc}_aarch64"); done
fi

python3 -m venv "$work/tools"
pip=$work/tools/bin/pip
"$pip" install --quiet uv
# pip would judge each requirement's markers by this host. uv judges them by the device.
printf '%s\n' pip "${pins[@]}" >"$work/pins.in"
# LiteRT asks for this backport on every Python. From 1.3 it refuses 3.11, which pip heeds and uv does not.
echo "backports-strenum<1.3" >"$work/limits.txt"
"$work/tools/bin/uv" pip compile --quiet "$checkout/pyproject.toml" "$work/pins.in" --extra "$extras" \
    --python-version "$python_version" --python-platform "$target" --only-binary :all: --no-binary lime \
    --constraint "$work/limits.txt" --no-annotate --no-header --output-file "$work/all.txt"
grep -v '^lime==' "$work/all.txt" >"$work/wheels.txt"
"$pip" download --quiet --no-deps --only-binary :all: --python-version "$python_version" "${tags[@]}" \
    --requirement "$work/wheels.txt" --dest "$made/wheels"
# lime is published only as source, and is pure Python.
"$pip" wheel --quiet --no-deps --use-pep517 --wheel-dir "$made/wheels" "$checkout" "$(grep '^lime==' "$work/all.txt")"

cp "$here/$installer" "$here/common.sh" "$here/cottonscout@.service" "$made/"
echo "$system" >"$made/system"
mkdir -p "$out"
rm -rf "${out:?}/wheels" "${out:?}/bundle"
mv -f "$made"/* "$out/"
echo "Copy $out ($(du -sh "$out" | cut -f1)) to the device, and in it run: bash $installer"
