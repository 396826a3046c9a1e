#!/bin/sh
# Stores the Backup object in each folder that the arguments name.
# The placeholder stands for the variables that hold the parts of its JSON: "$BACKUP" "$BACKUP_1" and so on.

. ./repository-functions.sh
for folder; do printf %s @JSON_PARTS@ | datasafed push - "$folder/kubeblocks-backup.json"; done
