apiVersion: rekindle.dev/v1alpha1
kind: BackupSource
metadata:
  name: shop
spec:
  backup: {policyName: shop}
  whenNoBackup: StartEmpty
