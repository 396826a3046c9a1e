#!/bin/sh
# Stores a Continuous Backup's object beside its folder. Inside, an ActionSet's scripts could take it for part of the log.
# The placeholder stands for the variables that hold the parts of its JSON: "$BACKUP" "$BACKUP_1" and so on.

. ./repository-functions.sh
printf %s @JSON_PARTS@ | datasafed push - "${FOLDER}_backup.json"
