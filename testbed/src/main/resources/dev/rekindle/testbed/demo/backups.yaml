apiVersion: v1
kind: Secret
metadata: {name: postgres}
stringData: {username: postgres, password: "%{password}"}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupRepo
metadata:
  name: "%{namespace}"
  labels: {rekindle.dev/demo: "%{namespace}"}
  annotations: {rekindle.dev/checked-in: "%{namespace}"}
spec:
  storageProviderRef: pvc
  volumeCapacity: 1Gi
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: "%{namespace}-physical"
  labels: {rekindle.dev/demo: "%{namespace}"}
spec:
  backupType: Full
  backup:
    backupData:
      image: "%{image}"
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          folder=$DATASAFED_LOCAL_BACKEND_PATH$DP_BACKUP_BASE_PATH
          mkdir -p "$folder"
          PGPASSWORD=$DP_DB_PASSWORD pg_basebackup --host="$DP_DB_HOST" --port="$DP_DB_PORT" --username="$DP_DB_USER" \
            --pgdata=- --format=tar --wal-method=fetch --checkpoint=fast | gzip --fast >"$folder/base.tar.gz"
          printf '{"totalSize": "%s"}' `stat --format=%s "$folder/base.tar.gz"` >"$DP_BACKUP_INFO_FILE"
  restore:
    prepareData:
      image: "%{image}"
      command:
        - bash
        - -euc
        - |
          mkdir -p /data/pgdata
          tar --extract --gzip --directory=/data/pgdata \
            --file="$DATASAFED_LOCAL_BACKEND_PATH$DP_BACKUP_BASE_PATH/base.tar.gz"
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: "%{namespace}-logical"
  labels: {rekindle.dev/demo: "%{namespace}"}
spec:
  backupType: Full
  backup:
    backupData:
      image: "%{image}"
      command:
        - bash
        - -euc
        - |
          folder=$DATASAFED_LOCAL_BACKEND_PATH$DP_BACKUP_BASE_PATH
          mkdir -p "$folder"
          PGPASSWORD=$DP_DB_PASSWORD pg_dump --host="$DP_DB_HOST" --port="$DP_DB_PORT" --username="$DP_DB_USER" \
            --format=custom --file="$folder/dump" postgres
          printf '{"totalSize": "%s"}' `stat --format=%s "$folder/dump"` >"$DP_BACKUP_INFO_FILE"
  restore:
    postReady:
      - job:
          image: "%{image}"
          command:
            - bash
            - -euc
            - |
              if [[ $DP_TARGET_CLUSTER_TOPOLOGY != standalone ]]; then
                echo "this dump needs topology standalone, and the target has '$DP_TARGET_CLUSTER_TOPOLOGY'" >&2
                exit 1
              fi
              if [[ $DP_TARGET_COMPONENT_SERVICE_VERSION != 15.* ]]; then
                echo "this dump needs version 15, and the target expects $DP_TARGET_COMPONENT_SERVICE_VERSION" >&2
                exit 1
              fi
              PGPASSWORD=$DP_DB_PASSWORD pg_restore --host="$DP_DB_HOST" --port="$DP_DB_PORT" --username="$DP_DB_USER" \
                --dbname=postgres --single-transaction "$DATASAFED_LOCAL_BACKEND_PATH$DP_BACKUP_BASE_PATH/dump"
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicy
metadata: {name: shards}
spec:
  backupRepoName: "%{namespace}"
  backupMethods:
    - name: physical
      actionSetName: "%{namespace}-physical"
      targetVolumes:
        volumeMounts:
          - {name: data, mountPath: /data}
      targets:
        - name: shard-a
          podSelector:
            matchLabels: {app: shard-a}
          connectionCredential: {secretName: postgres}
        - name: shard-b
          podSelector:
            matchLabels: {app: shard-b}
          connectionCredential: {secretName: postgres}
    - name: logical
      actionSetName: "%{namespace}-logical"
      target:
        name: shard-a
        podSelector:
          matchLabels: {app: shard-a}
        connectionCredential: {secretName: postgres}
