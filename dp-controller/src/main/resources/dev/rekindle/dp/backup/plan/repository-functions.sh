#!/bin/sh
# The start of every script that runs datasafed alone. FOLDER is a path in the repository, and the owner file beside it,
# FOLDER_owner, holds the UID of the Backup that the folder belongs to. No Backup's name can end in _owner.
#
#   said PATTERN  After a failed datasafed command: goes on if its error matches PATTERN, and otherwise fails with it.
#   files         Prints the files in FOLDER, or nothing if there is no such folder.
#   owner         Prints the owner file, or nothing if there is no such file.

set -eu
export PATH="$PATH:$DP_DATASAFED_BIN_PATH" DATASAFED_BACKEND_BASE_PATH=/
fail() { echo "$1" >&2; exit 1; }
said() { grep -qiE "$1" /tmp/said || { cat /tmp/said >&2; exit 1; }; }
# A bucket lists a folder that it lacks as empty. Its "not found" is a 404, from a missing bucket or a proxy.
files() {
  if datasafed list "$FOLDER/" 2>/tmp/said; then return; fi
  said 'directory not found'
  [ -n "${DATASAFED_LOCAL_BACKEND_PATH:-}" ] ||
    fail "The store answered 404 when asked to list $FOLDER. Check the BackupRepo's bucket and endpoint, and any proxy."
}
owner() { datasafed pull "${FOLDER}_owner" - 2>/tmp/said || said '(object|directory) not found'; }
