#!/bin/sh
# This header is left out.

. ./greeting.sh
# This comment stays.

# shellcheck disable=SC2086 # This directive is left out.
echo "$greeting" @NAME@
