#!/usr/bin/env bash
# Usage: build-image.sh NAME ARCHIVE
#
# Builds localhost/rekindle/NAME:testbed from Debian's packages and the tools at hand, without a registry.
# KUBECTL names that program, and DATASAFED the stand-in for datasafed.
set -euo pipefail
umask 022

readonly NAME=$1 ARCHIVE=$2
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

# Nothing, for a program that is linked statically.
libraries_of() {
  { ldd "$1" 2>/dev/null | grep -o '/[^ ]*' || true; } | xargs -rI{} install -D {} "$root{}"
}

busybox_root() {
  libraries_of "$(command -v busybox)"
  install -D "$(command -v busybox)" "$root/bin/busybox"
  busybox --list | grep -vx busybox | xargs -I{} ln -s busybox "$root/bin/{}"
  install -d -m 1777 "$root/tmp"
}

debian_root() {
  local sources=()
  # The machine's own mirror, where it is Debian 12's. Otherwise mmdebstrap uses the public one.
  if grep -qs bookworm /etc/apt/sources.list.d/debian.sources; then
    sources=(/etc/apt/sources.list.d/debian.sources)
  fi
  # Left out: documentation, and the JIT compiler, which is half of the image.
  mmdebstrap --quiet --variant=essential --include="$1" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/lib/*/libLLVM*' --dpkgopt='path-exclude=/usr/lib/*/libz3*' \
    --dpkgopt='path-exclude=/usr/lib/postgresql/*/lib/llvmjit*' \
    --dpkgopt='path-exclude=/usr/lib/postgresql/*/lib/bitcode/*' \
    --setup-hook='mkdir -p "$1/etc/postgresql-common/createcluster.d"' \
    --setup-hook='echo "create_main_cluster = false" >"$1/etc/postgresql-common/createcluster.d/none.conf"' \
    bookworm "$root" "${sources[@]}"
}

case $NAME in
  shell) busybox_root ;;
  postgres) debian_root postgresql-15 ;;
  kubectl)
    busybox_root
    install "$KUBECTL" "$root/bin/kubectl"
    # conda-forge's kubectl needs the dynamic loader, which comes along with the shell's own libraries.
    libraries_of /bin/sh
    ;;
  datasafed-stand-in)
    busybox_root
    install -D "$DATASAFED" "$root/scripts/install-datasafed.sh"
    ;;
esac

cd "$work"
tar --directory=root --create --file=files.tar .
printf '{"os": "linux", "architecture": "%s", "rootfs": {"type": "layers", "diff_ids": ["sha256:%.64s"]},
  "config": {"Cmd": ["sleep", "inf"], "Env": ["PATH=/usr/lib/postgresql/15/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}}' \
  "$(dpkg --print-architecture)" "$(sha256sum files.tar)" >image.json
printf '[{"RepoTags": ["localhost/rekindle/%s:testbed"], "Config": "image.json", "Layers": ["files.tar"]}]' \
  "$NAME" >manifest.json
# Renamed last, so that an interrupted build is not taken for a finished one.
tar --create --file="$ARCHIVE.$$" manifest.json image.json files.tar
mv "$ARCHIVE.$$" "$ARCHIVE"
