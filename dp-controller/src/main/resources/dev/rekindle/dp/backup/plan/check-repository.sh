#!/bin/sh
# Checks that a file can be written to the repository, read back and deleted.
# shellcheck disable=SC2006 # Backticks, as in claim-folder.sh and the ActionSets.

. ./repository-functions.sh
# shellcheck disable=SC2153 # OWNER is a variable of the container.
if ! fault=`printf %s "$OWNER" | datasafed push - "${FOLDER}_owner" 2>&1`; then
  printf '%s\n' "$fault" >&2
  case $fault in
    # On a claim, this exit code has the operator try again as root.
    *[Pp]'ermission denied'*) [ -z "${DATASAFED_LOCAL_BACKEND_PATH:-}" ] || exit 77 ;;
  esac
  exit 1
fi
[ "`owner`" = "$OWNER" ] || { echo 'What was written could not be read back.' >&2; exit 1; }
datasafed rm "${FOLDER}_owner"
owner=`owner`
[ -z "$owner" ] || { echo 'What was deleted is still there.' >&2; exit 1; }
