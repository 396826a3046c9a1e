apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: Backup
metadata:
  name: first
spec:
  backupPolicyName: shop
  backupMethod: physical
  retentionPeriod: 14d
