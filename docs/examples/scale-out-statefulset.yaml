# Adds two replicas to StatefulSet shard-b, each starting from that shard's own data.
apiVersion: rekindle.dev/v1alpha1
kind: OpsRequest
metadata:
  name: grow-statefulset
spec:
  type: HorizontalScaling
  statefulSetName: shard-b
  timeoutSeconds: 7200
  horizontalScaling:
    - scaleOut:
        replicaChanges: 2
        fromBackup:
          name: nightly
          sourceTargetName: shard-b
