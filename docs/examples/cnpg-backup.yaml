apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata:
  name: first
spec:
  cluster: {name: shop}
  method: plugin
  target: primary
  pluginConfiguration:
    name: pgbackrest.cnpg.opera.com
    parameters: {type: full}
