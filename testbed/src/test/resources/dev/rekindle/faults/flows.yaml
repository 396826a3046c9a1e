# The objects of the flows: first what is given, by the names that Flow uses, and then each flow's request.
always:
  - {apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop}, data: {dataProtectionEncryptionKey: dGhlLWtleQ==}}
  - &actions
    apiVersion: dataprotection.kubeblocks.io/v1alpha1
    kind: ActionSet
    metadata: {name: physical}
    spec: {backupType: Full, restore: {prepareData: &fill {image: fill, command: [run]}}}
base:
  - &backup
    apiVersion: dataprotection.kubeblocks.io/v1alpha1
    kind: Backup
    metadata: {name: base, namespace: shop, labels: {dataprotection.kubeblocks.io/backup-type: Full}}
    spec: {backupPolicyName: policy, backupMethod: method, deletionPolicy: Delete}
    status: &completed
      phase: Completed
      path: /shop/base
      completionTimestamp: "2026-03-05T12:00:00Z"
      target: {}
      backupMethod: &method {name: method, actionSetName: physical, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}
log:
  - {<<: *actions, metadata: {name: replay}, spec: {backupType: Continuous, restore: {prepareData: {image: replay, command: [run]}}}}
  - <<: *backup
    metadata: {name: log, namespace: shop, labels: {dataprotection.kubeblocks.io/backup-type: Continuous}}
    status:
      <<: *completed
      path: /shop/log
      timeRange: {start: "2026-03-05T11:00:00Z", end: "2026-03-05T15:00:00Z"}
      backupMethod: {<<: *method, actionSetName: replay}
sharded:
  - <<: *backup
    metadata: {name: sharded, namespace: shop}
    status:
      phase: Completed
      path: /shop/sharded
      backupMethod: *method
      targets:
        - {name: a, podSelector: {strategy: All}, selectedTargetPods: [a-0, a-1]}
        - {name: b, podSelector: {strategy: All}, selectedTargetPods: [b-1, b-0]}
dump:
  - <<: *actions
    metadata: {name: logical}
    spec: {backupType: Full, restore: {postReady: [{job: {image: schema, command: [run]}}, &rows {job: {image: rows, command: [run]}}]}}
  - <<: *backup
    metadata: {name: dump, namespace: shop}
    status: {<<: *completed, path: /shop/dump, backupMethod: {name: method, actionSetName: logical}}
lost:
  - {<<: *actions, metadata: {name: both}, spec: {backupType: Full, restore: {prepareData: *fill, postReady: [*rows]}}}
  - <<: *backup
    metadata:
      name: lost
      namespace: shop
      labels: {apps.kubeblocks.io/component-name: db}
      annotations:
        kubeblocks.io/encrypted-system-accounts: '{"db": {"root": "Kd7ccFVCp7aqnH7an877aN+zMU3xPGV4w2wC3v8QIE9AWFZbekNovlo="}}'
        kubeblocks.io/cluster-snapshot: >-
          {"apiVersion": "apps.kubeblocks.io/v1", "kind": "Cluster", "metadata": {"name": "old", "namespace": "shop"},
          "spec": {"terminationPolicy": "Delete", "componentSpecs": [{"name": "db", "componentDef": "engine", "replicas": 1,
          "volumeClaimTemplates": [{"name": "data", "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}]}}
    status: {<<: *completed, path: /shop/lost, backupMethod: {<<: *method, actionSetName: both}}
repository:
  - apiVersion: dataprotection.kubeblocks.io/v1alpha1
    kind: BackupRepo
    metadata: {name: main}
    spec: {storageProviderRef: pvc, accessMethod: Mount, volumeCapacity: 1Gi, pvReclaimPolicy: Retain}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pvc-main, namespace: shop}, spec: &volume {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
taken:
  - <<: *backup
    metadata: {name: taken, namespace: shop, finalizers: [rekindle.dev/cleanup]}
    status: {<<: *completed, path: /shop/taken, backupRepoName: main}
expired:
  - <<: *backup
    metadata: &ours {name: old, namespace: shop, finalizers: [rekindle.dev/cleanup], labels: {dataprotection.kubeblocks.io/backup-type: Full}}
    spec: &brief {backupPolicyName: policy, backupMethod: method, deletionPolicy: Delete, retentionPeriod: 1h}
    status: {<<: *completed, path: /shop/old, backupRepoName: main, completionTimestamp: "2026-03-04T12:00:00Z"}
  - <<: *backup
    metadata: {<<: *ours, name: needed}
    spec: *brief
    status: {<<: *completed, path: /shop/needed, backupRepoName: main}
imported:
  - apiVersion: dataprotection.kubeblocks.io/v1alpha1
    kind: Backup
    metadata: {name: found, namespace: shop, annotations: {rekindle.dev/imported: "", dataprotection.kubeblocks.io/skip-reconciliation: "true"}}
    spec: {backupPolicyName: policy, backupMethod: method, deletionPolicy: Retain}
importedStatus: {<<: *completed, path: /shop/found, backupRepoName: main}
policy:
  - <<: *actions
    metadata: {name: taking}
    spec:
      backupType: Full
      backup: {preBackup: [&command {exec: {container: db, command: [run]}}], backupData: {image: store, command: [run]}, postBackup: [*command]}
  - apiVersion: dataprotection.kubeblocks.io/v1alpha1
    kind: BackupPolicy
    metadata: {name: policy, namespace: shop}
    spec: {backupRepoName: main, target: {podSelector: {matchLabels: {app: db}}}, backupMethods: [{name: method, actionSetName: taking}]}
byHand:
  apiVersion: dataprotection.kubeblocks.io/v1alpha1
  kind: Backup
  metadata: {name: by-hand, namespace: shop}
  spec: {backupPolicyName: policy, backupMethod: method, deletionPolicy: Delete}
command:
  - {<<: *actions, metadata: {name: commanding}, spec: {backupType: Full, restore: {postReady: [*command]}}}
  - {<<: *backup, status: {<<: *completed, backupMethod: {name: method, actionSetName: commanding}}}
snapshot:
  - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: snap, namespace: shop}, spec: {}, status: {readyToUse: true}}
  - <<: *backup
    status:
      <<: *completed
      actions: [{name: snapshot, volumeSnapshots: [{name: snap, volumeName: data}]}]
      backupMethod: {name: method, snapshotVolumes: true, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}
wide:
  - <<: *backup
    metadata:
      name: wide
      namespace: shop
      labels: {apps.kubeblocks.io/sharding-name: part}
      annotations:
        kubeblocks.io/encrypted-system-accounts: '{"part": {"root": "Kd7ccFVCp7aqnH7an877aN+zMU3xPGV4w2wC3v8QIE9AWFZbekNovlo="}}'
        kubeblocks.io/cluster-snapshot: >-
          {"apiVersion": "apps.kubeblocks.io/v1", "kind": "Cluster", "metadata": {"name": "old", "namespace": "shop"},
          "spec": {"terminationPolicy": "Delete", "shardings": [{"name": "part", "shards": 2, "template": {"name": "part", "componentDef": "engine", "replicas": 1,
          "volumeClaimTemplates": [{"name": "data", "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}}]}}
    status:
      phase: Completed
      path: /shop/wide
      backupMethod: *method
      targets:
        - {name: part-b, podSelector: {matchLabels: {apps.kubeblocks.io/component-name: part-b}}}
        - {name: part-a, podSelector: {matchLabels: {apps.kubeblocks.io/component-name: part-a}}}
definition:
  - apiVersion: apps.kubeblocks.io/v1
    kind: ComponentDefinition
    metadata: {name: engine}
    spec: {systemAccounts: [{name: root, initAccount: true}]}
cluster:
  - apiVersion: apps.kubeblocks.io/v1
    kind: Cluster
    metadata: {name: shop, namespace: shop}
    spec: {componentSpecs: [{name: db, componentDef: engine, replicas: 1}]}
set:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop}
    spec:
      replicas: 1
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: *volume}]

pair:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop}
    spec:
      replicas: 2
      persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: *volume}]
  - &ofFirstPod
    <<: *backup
    status: {<<: *completed, target: {selectedTargetPods: [db-0]}}
asking:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop}
    spec:
      replicas: 2
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: {<<: *volume, dataSourceRef: {apiGroup: rekindle.dev, kind: BackupSource, name: request}}}]
  - *ofFirstPod
RESTORE: &restore
  apiVersion: rekindle.dev/v1alpha1
  kind: Restore
  metadata: {name: request, namespace: shop}
  spec:
    backup: {name: sharded, namespace: shop, sourceTargetName: b}
    prepareDataConfig:
      volumeClaimRestorePolicy: Parallel
      requiredPolicyForAllPodSelection: {dataRestorePolicy: OneToOne}
      volumeClaimsTemplate: {replicas: 2, templates: &claims [{metadata: {name: data}, volumeSource: data, volumeClaimSpec: *volume}]}
CHAIN:
  <<: *restore
  spec:
    backup: {name: log, namespace: shop}
    restoreTime: "2026-03-05T14:00:00Z"
    prepareDataConfig: &one {volumeClaimRestorePolicy: Serial, volumeClaims: *claims}
POST_READY:
  <<: *restore
  spec:
    backup: {name: dump, namespace: shop}
    readyConfig: {jobAction: {target: {podSelector: {matchLabels: {app.kubernetes.io/instance: shop}}}}}
REFUSAL: {<<: *restore, spec: {backup: {name: sharded, namespace: shop, sourceTargetName: c}, prepareDataConfig: *one}}
BACKUP_DELETION: {<<: *restore, spec: {backup: {name: taken, namespace: shop}, prepareDataConfig: *one}}
SCALE_OUT: &grow
  <<: *restore
  kind: OpsRequest
  spec:
    type: HorizontalScaling
    statefulSetName: db
    horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: base, volumeRestorePolicy: Parallel}}}]
CANCEL: *grow
ROLLBACK: {<<: *grow, spec: {type: Rollback, statefulSetName: db, rollback: {fromBackup: {name: base}}}}
POPULATE: {<<: *restore, kind: BackupSource, spec: {backup: {name: base}}}
DRILL: &drill {<<: *restore, kind: RestoreDrill, spec: {backup: {policyName: policy}, check: {image: check, command: [run]}}}
NEW_CLUSTER: {<<: *grow, spec: {type: Restore, clusterName: shop, restore: {backupName: lost}}}
EXEC: {<<: *restore, spec: {backup: {name: base, namespace: shop}, readyConfig: {execAction: {target: {podSelector: {matchLabels: {app.kubernetes.io/instance: shop}}}}}}}
SNAPSHOT: {<<: *restore, spec: {backup: {name: base, namespace: shop}, prepareDataConfig: *one}}
SHARDS: {<<: *grow, spec: {type: Restore, clusterName: shop, restore: {backupName: wide}}}
SCHEDULE:
  apiVersion: dataprotection.kubeblocks.io/v1alpha1
  kind: BackupSchedule
  metadata: {name: request, namespace: shop}
  # The clock starts a minute before this run.
  spec: {backupPolicyName: policy, schedules: [{backupMethod: method, enabled: true, cronExpression: 1 0 6 3 *}]}
RETENTION: *drill
DRILLED_DELETION: *drill
IMPORT: {<<: *restore, spec: {backup: {name: found, namespace: shop}, prepareDataConfig: *one}}
