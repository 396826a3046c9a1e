#!/bin/sh
# Copies datasafed from its own image to a volume that the Pod shares. The installer is part of that image.

/scripts/install-datasafed.sh @DIRECTORY@
