apiVersion: rekindle.dev/v1alpha1
kind: RestoreDrill
metadata: {name: store}
spec:
  backup: {policyName: store}
  check: {query: select count(*) = 1001 from orders}
  objectives: {recoverySeconds: 600, dataAgeSeconds: 300}
