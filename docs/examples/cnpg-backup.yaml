apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata:
  name: first
spec:
  cluster: {name: shop}
  method: plugin
  pluginConfiguration:
    name: pgbackrest.cnpg.opera.com
    parameters: {type: full}
