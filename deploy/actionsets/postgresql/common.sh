#!/bin/bash -eu
# What the scripts for base Backups and WAL share. The variables are described in docs/postgresql.md.

set -o pipefail
shopt -s nullglob
export LC_ALL=C TZ=UTC
. ./datasafed-env.sh
fail() { echo "$1" >&2; exit 1; }
iso() { date --date="@$1" +%FT%TZ; }
