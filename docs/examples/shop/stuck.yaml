# A Restore into a new claim. It cannot move while a ResourceQuota allows no more claims.
apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: stuck
spec:
  backup:
    name: first
    namespace: shop
  prepareDataConfig:
    volumeClaims:
      - metadata: {name: data-spare-0}
        volumeSource: data
        volumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
