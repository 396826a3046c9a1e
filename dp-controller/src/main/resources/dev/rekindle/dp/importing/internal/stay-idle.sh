#!/bin/sh
# Keeps a Pod running, so that rekindle import can run commands in it. The Pod ends as soon as it is deleted.

trap 'exit 0' TERM
while true; do sleep 1; done
