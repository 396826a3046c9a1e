#!/bin/sh
# Runs before claim-folder.sh in a mounted repository. That script creates the folders above the Backup's own, and the
# Backups of other databases, which run as other users, must be able to write there too.

umask 000
