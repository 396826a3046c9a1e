# For the testbed's stand-in for KubeBlocks.
apiVersion: apps.kubeblocks.io/v1
kind: ComponentDefinition
metadata:
  name: "%{namespace}"
  labels: {rekindle.dev/demo: "%{namespace}"}
spec:
  runtime: %{podSpec}
