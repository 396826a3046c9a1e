#!/bin/bash -eu
# What a drill's check and its scratch server share.
# shellcheck disable=SC2006 # Backticks, as in the other scripts.

set -o pipefail
fail() { echo "$1" >&2; exit 1; }
# shellcheck disable=SC2034 # The scripts that include this file use it.
[[ -z ${REKINDLE_SCRATCH_DIR:-} ]] || DATA_DIR=$REKINDLE_SCRATCH_DIR/pgdata
# shellcheck disable=SC2034 # The scripts that include this file pass them to the server.
read -ra options <<<"${REKINDLE_POSTGRES_OPTIONS:-}"
# PostgreSQL refuses to run as root. This fills "as_owner" with the words that run a program as the owner of a file.
become_owner_of() {
  as_owner=()
  # shellcheck disable=SC2034
  ((EUID)) || as_owner=(setpriv --reuid="`stat -c %u "$1"`" --regid="`stat -c %g "$1"`" --clear-groups
    --inh-caps=+dac_override --ambient-caps=+dac_override)
}
