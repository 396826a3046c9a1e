apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: copy
spec:
  instances: 2
  storage: {size: 1Gi}
  bootstrap:
    recovery: {source: origin}
  externalClusters:
    - name: origin
      plugin:
        name: pgbackrest.cnpg.opera.com
        parameters: {pgbackrestObjectName: store, stanza: shop}
