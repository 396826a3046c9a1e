#!/bin/sh
# Defines holds_data DIRECTORY, which succeeds if there is a file with something in it. Directories and empty files do not
# count, since addons' scripts create them before they find that there is nothing to fetch. Nor does another claim that is
# mounted inside the directory.

holds_data() {
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ -L "$entry" ] || [ "${entry##*/}" = lost+found ]; then continue; fi
    case $entry in @MOUNT_PATHS@) continue ;; esac
    if [ -f "$entry" ] && [ -s "$entry" ]; then return 0; fi
    if [ -d "$entry" ] && holds_data "$entry"; then return 0; fi
  done
  return 1
}
