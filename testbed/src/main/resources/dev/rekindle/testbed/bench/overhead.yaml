apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {accessKeyId: "%{key}", secretAccessKey: "%{secret}"}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupRepo
metadata: {name: overhead}
spec:
  storageProviderRef: minio
  accessMethod: Tool
  pvReclaimPolicy: Retain
  credential: {name: keys, namespace: "%{namespace}"}
  config: {bucket: backups, endpoint: "https://%{store}", insecure: "true"}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata: {name: overhead}
spec:
  backupType: Full
  restore:
    prepareData: {image: "%{image}", command: [sh, -c, echo rows >/data/table]}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: Backup
metadata:
  name: base
  annotations: {dataprotection.kubeblocks.io/skip-reconciliation: "true"}
spec: {backupPolicyName: any, backupMethod: any}
