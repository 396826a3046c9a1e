# A Restore that is refused, because its claim belongs to the running database.
apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: mistake
spec:
  backup:
    name: first
    namespace: shop
  prepareDataConfig:
    volumeClaims:
      - metadata: {name: data-shop-0}
        volumeSource: data
        volumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
