apiVersion: rekindle.dev/v1alpha1
kind: OpsRequest
metadata: {name: grow-shard-b}
spec:
  type: HorizontalScaling
  statefulSetName: shard-b
  horizontalScaling:
    - scaleOut:
        replicaChanges: 1
        fromBackup: {name: both-shards, sourceTargetName: shard-b}
