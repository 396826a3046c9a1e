#!/bin/sh
# Turns the octal escapes in each variable that REKINDLE_ESCAPED names into bytes, and then runs its arguments.

set -eu
for name in $REKINDLE_ESCAPED; do
  # The dot keeps the shell from dropping a line break at the end of the value.
  value=$(printf '%b.' "$(printenv "$name")")
  export "$name=${value%.}"
done
exec "$@"
