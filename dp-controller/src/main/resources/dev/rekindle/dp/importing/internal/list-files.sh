#!/bin/sh
# Prints a line for each file below the folder that the argument names: its time, its size and its path below that folder.

set -eu
export PATH="$PATH:$DP_DATASAFED_BIN_PATH" DATASAFED_BACKEND_BASE_PATH="$1"
# Without these variables, datasafed lists encrypted and plain files alike. The former end in .enc.
unset DATASAFED_ENCRYPTION_ALGORITHM DATASAFED_ENCRYPTION_PASS_PHRASE
datasafed list -r -f -o long /
