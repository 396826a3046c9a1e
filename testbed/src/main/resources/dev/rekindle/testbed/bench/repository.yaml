apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupRepo
metadata: {name: main}
spec: {storageProviderRef: s3, accessMethod: Tool}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata: {name: physical}
spec: {backupType: Full, restore: {prepareData: {image: tools, command: [restore]}}}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata: {name: wal}
spec: {backupType: Continuous, restore: {prepareData: {image: tools, command: [restore]}}}
