apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: rewind
spec:
  backup:
    policyName: shop
    namespace: shop
  restoreTime: "RESTORE_TIME"
  prepareDataConfig:
    volumeClaims:
      - metadata: {name: data-copy-0}
        volumeSource: data
        volumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
