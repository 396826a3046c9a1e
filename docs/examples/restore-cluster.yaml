apiVersion: rekindle.dev/v1alpha1
kind: OpsRequest
metadata:
  name: bring-back-shop
spec:
  type: Restore
  clusterName: shop
  restore:
    backupName: nightly
