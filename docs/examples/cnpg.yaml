apiVersion: pgbackrest.cnpg.opera.com/v1
kind: Archive
metadata:
  name: store
spec:
  configuration:
    compression: zst
    wal: {maxParallel: 4}
    data: {immediateCheckpoint: true}
    repositories:
      - bucket: backups
        destinationPath: /postgres
        endpointURL: s3.example.com
        endpointCA: {name: s3, key: tls.crt}
        retention: {full: 7}
        s3Credentials:
          region: us-east-1
          uriStyle: path
          accessKeyId: {name: s3, key: id}
          secretAccessKey: {name: s3, key: secret}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: shop
spec:
  instances: 1
  storage: {size: 1Gi}
  plugins:
    - name: pgbackrest.cnpg.opera.com
      isWALArchiver: true
      parameters: {pgbackrestObjectName: store}
