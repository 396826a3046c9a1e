#!/bin/sh
# Stands in for the datasafed commands that Chores uses, on the folder ./repository.
# FAULT=unreachable fails every command, and FAULT=keeps-files makes rm succeed without deleting.

fail() { echo "$1" >&2; exit 1; }
[ "$FAULT" != unreachable ] || fail 'connection refused'
case $1 in
  list) ls "repository$2" 2>/dev/null || fail 'directory not found' ;;
  pull) cat "repository$2" 2>/dev/null || fail 'object not found' ;;
  push) mkdir -p "repository${3%/*}" && cat >"repository$3" ;;
  rm) [ "$FAULT" = keeps-files ] || rm -r "repository${3:-$2}" ;;
  *) fail "unknown command $1" ;;
esac
