apiVersion: v1
kind: Service
metadata:
  name: "%{shard}-headless"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: "%{shard}"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "%{shard}"
spec:
  replicas: 1
  serviceName: "%{shard}-headless"
  selector:
    matchLabels: {app: "%{shard}"}
  template:
    metadata:
      labels: {app: "%{shard}"}
    spec: %{podSpec}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
