#!/bin/sh
# shellcheck disable=SC2034 # greet.sh uses the variable.

greeting=hello
