apiVersion: rekindle.dev/v1alpha1
kind: OpsRequest
metadata:
  name: add-standby
spec:
  type: HorizontalScaling
  statefulSetName: shop
  timeoutSeconds: 3600
  horizontalScaling:
    - scaleOut:
        replicaChanges: 1
        fromBackup:
          name: first
