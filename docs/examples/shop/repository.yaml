apiVersion: v1
kind: Secret
metadata:
  name: minio-keys
  namespace: rekindle
stringData:
  accessKeyId: practice
  secretAccessKey: only-for-practice
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupRepo
metadata:
  name: main
spec:
  storageProviderRef: minio
  accessMethod: Tool
  config:
    endpoint: http://minio.rekindle.svc:9000
    bucket: backups
  credential:
    name: minio-keys
    namespace: rekindle
