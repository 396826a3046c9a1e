apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-path-restored
provisioner: rekindle.dev/staged
parameters:
  storageClassName: local-path
volumeBindingMode: WaitForFirstConsumer
