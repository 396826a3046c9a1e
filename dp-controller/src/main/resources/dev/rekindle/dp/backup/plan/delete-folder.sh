#!/bin/sh
# Deletes FOLDER and its owner file, provided that the folder belongs to the Backup whose UID is OWNER.
# STORED is false if that Backup never stored anything. Another Backup's files in the folder are then no failure.
# shellcheck disable=SC2006 # Backticks, as in claim-folder.sh and the ActionSets.

. ./repository-functions.sh
owner=`owner`
files=`files`
# shellcheck disable=SC2153 # OWNER is a variable of the container.
if [ "$owner" != "$OWNER" ]; then
  [ -z "$files" ] || [ "$STORED" = false ] || fail "$FOLDER holds files, but ${FOLDER}_owner does not name this Backup, so they are left alone."
  exit 0
fi
datasafed rm -r "$FOLDER" 2>/tmp/said || said 'directory not found|no such file or directory'
files=`files`
[ -z "$files" ] || fail "$FOLDER still holds files after they were deleted."
# The record of a Continuous Backup lies beside its folder. It has .enc at the end if it is encrypted.
[ -z "${RECORD:-}" ] || datasafed rm "$RECORD"
datasafed rm "${FOLDER}_owner"
