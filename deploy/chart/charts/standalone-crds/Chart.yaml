apiVersion: v2
name: standalone-crds
description: The backup kinds. The build adds them.
version: 0.1.0
