apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: refresh
  namespace: staging
spec:
  backup:
    policyName: shop
    namespace: shop
  ttlSecondsAfterFinished: 3600
  prepareDataConfig:
    volumeClaims:
      - metadata: {name: data-copy-0}
        volumeSource: data
        volumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
