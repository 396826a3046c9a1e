apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicy
metadata:
  name: shop
spec:
  backupRepoName: main
  target:
    podSelector:
      matchLabels: {statefulset.kubernetes.io/pod-name: shop-0}
    connectionCredential: {secretName: postgres}
  backupMethods:
    - name: physical
      actionSetName: rekindle-postgresql-physical
      targetVolumes: &volumes
        volumeMounts: [{name: data, mountPath: /data}]
      env: &settings
        - {name: POSTGRES_IMAGE, value: "postgres:15"}
        - {name: DATA_DIR, value: /data/pgdata}
    - {name: wal, actionSetName: rekindle-postgresql-wal, targetVolumes: *volumes, env: *settings}
    - {name: logical, actionSetName: rekindle-postgresql-logical, env: *settings}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupSchedule
metadata:
  name: shop
spec:
  backupPolicyName: shop
  schedules:
    - {backupMethod: physical, enabled: true, cronExpression: "0 3 * * *", retentionPeriod: 14d}
    - {backupMethod: wal, enabled: true, cronExpression: "*/1 * * * *", retentionPeriod: 7d}
