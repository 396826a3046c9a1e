# A Backup with the fields that --standalone gives it.
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: Backup
metadata:
  name: "%{policy}-%{method}-%{n}"
  namespace: "%{namespace}"
  labels:
    dataprotection.kubeblocks.io/backup-type: "%{type}"
    dataprotection.kubeblocks.io/backup-policy: "%{policy}"
    dataprotection.kubeblocks.io/backup-repo-name: main
    dataprotection.kubeblocks.io/backup-schedule: "%{policy}"
spec: {backupPolicyName: "%{policy}", backupMethod: "%{method}", retentionPeriod: 35d}
status:
  phase: "%{phase}"
  formatVersion: 0.1.0
  startTimestamp: "%{start}"
  completionTimestamp: "%{end}"
  timeRange: {start: "%{start}", end: "%{end}"}
  totalSize: "1234567890"
  backupRepoName: main
  path: "/%{namespace}/%{policy}-%{method}-%{n}"
  extras: [{rekindle.dev/database-id: "%{policy}"}]
  backupMethod:
    name: "%{method}"
    actionSetName: "%{method}"
    targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}
    env: [{name: POSTGRES_IMAGE, value: "postgres:15"}, {name: DATA_DIR, value: /data/pgdata}]
  target:
    podSelector: {matchLabels: {app: "%{policy}"}}
    connectionCredential: {secretName: "%{policy}"}
    selectedTargetPods: ["%{policy}-0"]
  actions:
    - {name: dp-backup-0, actionType: Job, phase: Completed, targetPodName: "%{policy}-0", startTimestamp: "%{start}", completionTimestamp: "%{end}"}
    - {name: dp-record, actionType: Job, phase: Completed, startTimestamp: "%{end}", completionTimestamp: "%{end}"}
