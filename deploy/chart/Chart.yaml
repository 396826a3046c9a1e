apiVersion: v2
name: rekindle
description: Restores databases on Kubernetes, and shows that the right data landed.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
# They hold CRDs alone. Helm installs a crds folder only where its CRDs are absent, and never changes or removes them.
dependencies:
  - {name: standalone-crds, version: 0.1.0, condition: operator.standalone}
  - {name: plugin-crds, version: 0.1.0, condition: plugin.enabled}
