apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicy
metadata:
  name: shop
spec:
  backupRepoName: main
  target:
    podSelector: # Must choose the primary.
      matchLabels: {statefulset.kubernetes.io/pod-name: shop-0}
    connectionCredential: {secretName: shop-superuser}
  backupMethods:
    - name: physical
      actionSetName: rekindle-postgresql-physical
      targetVolumes: &volumes # As the database's Pod mounts them.
        volumeMounts: [{name: data, mountPath: /data}]
      env: &settings
        - {name: POSTGRES_IMAGE, value: "postgres:15"} # The server's major version.
        - {name: DATA_DIR, value: /data/pgdata} # The server's PGDATA.
    - name: wal
      actionSetName: rekindle-postgresql-wal
      targetVolumes: *volumes
      env: *settings
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupSchedule
metadata:
  name: shop
spec:
  backupPolicyName: shop
  schedules:
    # A base Backup at 03:00 UTC each day.
    - {backupMethod: physical, enabled: true, cronExpression: "0 3 * * *", retentionPeriod: 14d}
    # The WAL is stored every 10 seconds, and any moment of the last 7 days can be restored.
    - {backupMethod: wal, enabled: true, cronExpression: "@every 10s", retentionPeriod: 7d}
