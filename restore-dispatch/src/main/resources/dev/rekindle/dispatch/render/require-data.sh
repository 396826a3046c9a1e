#!/bin/sh
# Fails the Job unless one of some claims holds data. The first placeholder stands for calls of holds_data, joined by ||.

# shellcheck disable=SC2242 # The placeholder becomes a number.
@ANY_HOLDS_DATA@ || { echo @MESSAGE@ >&2; exit @EXIT_CODE@; }
