# Fills the new claims data-copy-0 and data-copy-1 from one target of a Backup.
apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: two-copies
spec:
  backup:
    name: nightly
    namespace: prod
    sourceTargetName: shard-b
  timeoutSeconds: 7200
  prepareDataConfig:
    volumeClaimsTemplate:
      replicas: 2
      templates:
        - metadata:
            name: data-copy
          volumeSource: data
          volumeClaimSpec:
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 20Gi
