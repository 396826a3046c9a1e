#!/bin/sh
# Marks FOLDER as belonging to the Backup whose UID is OWNER. It fails if another Backup's files are there.
# shellcheck disable=SC2006 # The archiver's Job is named after a digest of this text, so a change of style would restart every archiver.

. ./repository-functions.sh
owner=`owner`
# shellcheck disable=SC2153 # OWNER is a variable of the container.
[ "$owner" != "$OWNER" ] || exit 0
files=`files`
if [ -n "$files" ]; then
  echo "$FOLDER holds the files of an earlier Backup, which are left alone. Choose another name." >&2
  exit 1
fi
printf %s "$OWNER" | datasafed push - "${FOLDER}_owner"
