actionSet:
  apiVersion: dataprotection.kubeblocks.io/v1alpha1
  kind: ActionSet
  metadata: {name: physical}
  spec: {backupType: Full, restore: {prepareData: {image: tools, command: [restore]}}}
backup:
  apiVersion: dataprotection.kubeblocks.io/v1alpha1
  kind: Backup
  metadata:
    name: "%{name}"
    namespace: "%{namespace}"
    labels: {dataprotection.kubeblocks.io/backup-type: Full}
    annotations: {dataprotection.kubeblocks.io/skip-reconciliation: "true"}
  spec: {backupPolicyName: policy, backupMethod: method, deletionPolicy: Retain}
  status:
    phase: Completed
    path: "/%{namespace}/%{name}"
    completionTimestamp: "2026-03-05T12:00:00Z"
    target: {name: main, podSelector: {strategy: Any}}
    backupMethod: {name: method, actionSetName: physical, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}
restore:
  apiVersion: rekindle.dev/v1alpha1
  kind: Restore
  metadata: {name: "%{name}", namespace: "%{namespace}"}
  spec:
    backup: {name: nightly, namespace: "%{namespace}"}
    prepareDataConfig:
      volumeClaimRestorePolicy: Parallel
      volumeClaims:
        - metadata: {name: "%{name}"}
          volumeSource: data
          volumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
serial:
  apiVersion: rekindle.dev/v1alpha1
  kind: Restore
  metadata: {name: "%{name}", namespace: "%{namespace}"}
  spec:
    backup: {name: nightly, namespace: "%{namespace}"}
    prepareDataConfig:
      volumeClaimRestorePolicy: Serial
      volumeClaimsTemplate:
        replicas: 1
        templates:
          - metadata: {name: "%{name}"}
            volumeSource: data
            volumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
pod:
  apiVersion: v1
  kind: Pod
  metadata:
    name: "%{name}"
    namespace: "%{namespace}"
    labels: {app: web, pod-template-hash: 5d4f8c7b9}
    annotations: {prometheus.io/scrape: "true"}
  spec:
    containers:
      - name: web
        image: web
        env: [{name: PORT, value: "8080"}, {name: MODE, value: live}]
        resources: {requests: {cpu: 100m, memory: 128Mi}}
        readinessProbe: {httpGet: {path: /, port: 8080}}
provider:
  apiVersion: dataprotection.kubeblocks.io/v1alpha1
  kind: StorageProvider
  metadata: {name: "%{name}"}
  spec: {datasafedConfigTemplate: "[storage]"}
repository:
  apiVersion: dataprotection.kubeblocks.io/v1alpha1
  kind: BackupRepo
  metadata: {name: "%{name}"}
  spec: {storageProviderRef: "%{name}", accessMethod: Tool, pvReclaimPolicy: Retain}
