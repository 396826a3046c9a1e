# Our own small addon, since the public PostgreSQL ones need images that hold Patroni. It runs the demo's Pod.
apiVersion: apps.kubeblocks.io/v1
kind: ComponentDefinition
metadata:
  name: pg
  annotations: {kubeblocks.io/crd-api-version: apps.kubeblocks.io/v1}
spec:
  serviceVersion: 15.0.0
  runtime: %{podSpec}
  volumes: [{name: data}]
  systemAccounts:
    - {name: postgres, initAccount: true, %{passwordRule}: {length: 16}}
    - name: reporter
      %{passwordRule}: {length: 16}
      statement: {create: "create user reporter password '${KB_ACCOUNT_PASSWORD}'"}
  vars:
    - {name: PGPASSWORD, valueFrom: {credentialVarRef: {name: postgres, password: Required}}}
  lifecycleActions:
    accountProvision:
      exec:
        image: docker.io/library/postgres:15
        container: postgres
        targetPodSelector: Any
        command: [bash, -c, 'eval "statement=\"$KB_ACCOUNT_STATEMENT\""; psql -h 127.0.0.1 -U postgres -c "$statement"']
---
apiVersion: apps.kubeblocks.io/v1
kind: ClusterDefinition
metadata:
  name: pg
  annotations: {kubeblocks.io/crd-api-version: apps.kubeblocks.io/v1}
spec:
  topologies:
    - name: standalone
      components: [{name: db, compDef: pg}]
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicyTemplate
metadata:
  name: pg
spec:
  serviceKind: postgresql
  compDefs: [pg]
  target: {role: "", account: postgres}
  backupMethods:
    - name: addon
      actionSetName: vanilla-pg-basebackup
      targetVolumes: &volumes
        volumeMounts: [{name: data, mountPath: /data}]
      env: &settings
        - {name: IMAGE_TAG, value: "15"}
        - {name: POSTGRES_IMAGE, value: "docker.io/postgres:15"}
        - {name: DATA_DIR, value: /data/pgdata}
    - {name: physical, actionSetName: rekindle-postgresql-physical, targetVolumes: *volumes, env: *settings}
    - {name: logical, actionSetName: rekindle-postgresql-logical, env: *settings}
