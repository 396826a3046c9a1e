# A Backup and its ActionSet, cut down from what "kubectl get -o yaml" saves. For trying "rekindle plan --offline".
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: Backup
metadata:
  name: nightly
  namespace: prod
spec:
  backupPolicyName: shards
  backupMethod: physical
status:
  phase: Completed
  path: /prod/nightly
  completionTimestamp: "2026-03-05T02:10:00Z"
  targets:
    - name: shard-a
    - name: shard-b
  backupMethod:
    name: physical
    actionSetName: physical
    targetVolumes:
      volumeMounts:
        - name: data
          mountPath: /data
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: physical
spec:
  backupType: Full
  restore:
    prepareData:
      image: postgres:15
      command: [bash, -c, "tar -xzf $DATASAFED_LOCAL_BACKEND_PATH$DP_BACKUP_BASE_PATH/base.tar.gz -C /data"]
