# Loads a logical Backup into the running primary of the KubeBlocks Cluster shop.
apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: load-dump
spec:
  backup:
    name: dump
    namespace: prod
  readyConfig:
    connectionCredential:
      secretName: shop-db-account-postgres
    jobAction:
      target:
        podSelector:
          matchLabels:
            app.kubernetes.io/instance: shop
            kubeblocks.io/role: primary
