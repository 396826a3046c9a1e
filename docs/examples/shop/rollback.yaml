apiVersion: rekindle.dev/v1alpha1
kind: OpsRequest
metadata:
  name: before-the-drop
spec:
  type: Rollback
  statefulSetName: shop
  rollback:
    fromBackup:
      policyName: shop
      restorePointInTime: "RESTORE_TIME"
