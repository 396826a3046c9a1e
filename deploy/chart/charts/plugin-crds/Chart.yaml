apiVersion: v2
name: plugin-crds
description: The Archive kind. The build adds it.
version: 0.1.0
