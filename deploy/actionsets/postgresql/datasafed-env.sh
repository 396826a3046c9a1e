#!/bin/bash -eu
# Puts datasafed on the PATH, and makes the Backup's folder the root of every path that datasafed is given.

export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
