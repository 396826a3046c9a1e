apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata: {name: "restore-%{n}", namespace: "%{namespace}"}
spec:
  backup: {name: nightly, namespace: prod, sourceTargetName: "shard-%{n}"}
status:
  phase: Completed
  startTimestamp: "2026-03-05T12:00:00Z"
  completionTimestamp: "2026-03-05T12:04:10Z"
  conditions:
    - {type: Ready, status: "True", reason: Completed, message: "Restored Backup prod/nightly, target shard-%{n}."}
  plan:
    sourceNamespace: prod
    selectedTarget: "shard-%{n}"
    backups: [{name: nightly, uid: 00000000-0000-0000-0000-000000000000, type: Full}]
    claims: [{name: "data-%{n}"}]
    steps: [{name: prepareData-0, kind: PrepareData, backupName: nightly, targetName: "shard-%{n}"}]
  actions:
    prepareData:
      - name: prepareData-0
        objectKey: "Job/restore-preparedata-0-%{n}"
        status: Completed
        env:
          - {name: DP_BACKUP_NAME, value: nightly, source: plan}
          - {name: DP_TARGET_RELATIVE_PATH, value: "shard-%{n}", source: plan}
          - {name: DP_BACKUP_BASE_PATH, value: "/prod/nightly/shard-%{n}", source: plan}
          - {name: DATASAFED_LOCAL_BACKEND_PATH, value: /backupdata, source: repository}
