# Adds two replicas to component db of the KubeBlocks Cluster shop, from the Backup's target shop-db.
apiVersion: rekindle.dev/v1alpha1
kind: OpsRequest
metadata:
  name: grow-component
spec:
  type: HorizontalScaling
  clusterName: shop
  timeoutSeconds: 7200
  horizontalScaling:
    - componentName: db
      scaleOut:
        replicaChanges: 2
        fromBackup:
          name: nightly
          sourceTargetName: shop-db
