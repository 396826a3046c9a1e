apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: rehearsal
spec:
  backup:
    name: first
    namespace: shop
  prepareDataConfig:
    volumeClaims:
      - metadata: {name: data-copy-0}
        volumeSource: data
        volumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
