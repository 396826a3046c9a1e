apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicy
metadata: {name: "%{policy}"}
spec:
  backupRepoName: main
  target: {podSelector: {matchLabels: {app: "%{policy}"}}}
  backupMethods: [{name: physical, actionSetName: physical}, {name: wal, actionSetName: wal}]
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupSchedule
metadata: {name: "%{policy}"}
spec:
  backupPolicyName: "%{policy}"
  schedules:
    - {backupMethod: physical, enabled: true, cronExpression: "@every 24h"}
    - {backupMethod: wal, enabled: true, cronExpression: "*/1 * * * *"}
