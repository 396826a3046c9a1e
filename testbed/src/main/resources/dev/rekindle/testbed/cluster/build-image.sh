#!/usr/bin/env bash
# Usage: build-image.sh IMAGE ARCHIVE
#
# Builds localhost/rekindle/NAME:TAG from Debian's packages and the tools at hand, without a registry.
# TOOLS is the folder of conda-forge's programs, and DATASAFED the stand-in for datasafed.
set -euo pipefail
umask 022

readonly IMAGE=$1 ARCHIVE=$2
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

# conda-forge's programs need the dynamic loader, which comes along with the shell's own libraries.
tool_root() {
  busybox_root
  install "$TOOLS/$1" "$root/bin/$1"
  libraries_of /bin/sh
  libraries_of "$TOOLS/$1"
}

debian_root() {
  local suite=$1 options=("${@:2}")
  # The index of Debian's testing expires within a week, and a caching mirror can be older. Its signature is still checked.
  [[ $suite != forky ]] || options+=(--aptopt='Acquire::Check-Valid-Until "false"')
  # Left out: documentation, and the JIT compiler, which is half of the image.
  mmdebstrap --quiet --variant=essential "${options[@]}" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/lib/*/libLLVM*' --dpkgopt='path-exclude=/usr/lib/*/libz3*' \
    --dpkgopt='path-exclude=/usr/lib/postgresql/*/lib/llvmjit*' \
    --dpkgopt='path-exclude=/usr/lib/postgresql/*/lib/bitcode/*' \
    "$suite" "$root" http://deb.debian.org/debian
}

# With the user of the official image.
postgres_root() {
  # shellcheck disable=SC2016 # mmdebstrap gives each hook the root folder.
  debian_root "$1" --include="postgresql-$2,zstd" \
    --setup-hook='mkdir -p "$1/etc/postgresql-common/createcluster.d"' \
    --setup-hook='echo "create_main_cluster = false" >"$1/etc/postgresql-common/createcluster.d/none.conf"' \
    --essential-hook='echo postgres:x:999:999::/var/lib/postgresql:/bin/bash >>"$1/etc/passwd"' \
    --essential-hook='echo postgres:x:999: >>"$1/etc/group"'
  install -d -o 999 -g 999 "$root/var/lib/postgresql"
}

case ${IMAGE##*/} in
  shell:*) busybox_root ;;
  postgres:15) postgres_root bookworm 15 ;;
  postgres:18) postgres_root forky 18 ;;
  debian:*) debian_root "${IMAGE##*:}" --include=apt ;;
  kubectl:*) tool_root kubectl ;;
  minio:*) tool_root minio ;;
  grpcurl:*) tool_root grpcurl ;;
  datasafed-stand-in:*)
    tool_root rclone
    install -D "$DATASAFED" "$root/scripts/install-datasafed.sh"
    ;;
esac

cd "$work"
tar --directory=root --create --file=files.tar .
printf '{"os": "linux", "architecture": "%s", "rootfs": {"type": "layers", "diff_ids": ["sha256:%.64s"]},
  "created": "2026-01-01T00:00:00Z", "history": [{"created": "2026-01-01T00:00:00Z", "created_by": "build-image.sh"}],
  "config": {"Cmd": ["sleep", "inf"], "Env": ["PATH=/usr/lib/postgresql/%s/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}}' \
  "$(dpkg --print-architecture)" "$(sha256sum files.tar)" "${IMAGE##*:}" >image.json
printf '[{"RepoTags": ["%s"], "Config": "image.json", "Layers": ["files.tar"]}]' \
  "$IMAGE" >manifest.json
# Renamed last, so that an interrupted build is not taken for a finished one.
tar --create --file="$ARCHIVE.$$" manifest.json image.json files.tar
mv "$ARCHIVE.$$" "$ARCHIVE"
