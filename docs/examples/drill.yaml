apiVersion: rekindle.dev/v1alpha1
kind: RestoreDrill
metadata:
  name: weekly
spec:
  schedule: "0 5 * * 0"
  backup: {policyName: shop}
  point: Latest
  volumeClaims:
    - metadata: {name: data}
      volumeSource: data
      volumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
  check:
    query: select count(*) > 0 from orders
  objectives: {recoverySeconds: 900, dataAgeSeconds: 300}
