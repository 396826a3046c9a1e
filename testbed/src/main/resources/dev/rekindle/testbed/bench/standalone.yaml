apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupRepo
metadata: {name: main}
spec: {storageProviderRef: pvc, accessMethod: Mount, volumeCapacity: 1Gi}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata: {name: taking}
spec: {backupType: Full, backup: {backupData: {image: tools, command: [store]}}}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicy
metadata: {name: policy}
spec:
  backupRepoName: main
  target: {podSelector: {matchLabels: {app: db}}}
  backupMethods: [{name: method, actionSetName: taking}]
---
apiVersion: v1
kind: Pod
metadata: {name: db, labels: {app: db}}
spec: {nodeName: node, containers: [{name: db, image: db}]}
