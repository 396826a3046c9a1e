apiVersion: v2
name: rekindle
description: Restores databases on Kubernetes, and shows that the right data landed.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
