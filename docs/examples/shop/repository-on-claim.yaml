apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupRepo
metadata:
  name: main
spec:
  storageProviderRef: pvc
  accessMethod: Mount
  volumeCapacity: 1Gi
