apiVersion: rekindle.dev/v1alpha1
kind: RestoreDrill
metadata:
  name: shop
spec:
  cluster: {name: shop}
  check:
    database: postgres
    query: select count(*) > 0 from sold
    integrity: true
