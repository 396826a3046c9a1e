# One server of any engine. It stands in for the addon's ComponentDefinition.
apiVersion: v1
kind: Service
metadata:
  name: "%{name}-headless"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: "%{name}"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "%{name}"
spec:
  replicas: 1
  serviceName: "%{name}-headless"
  selector:
    matchLabels: {app: "%{name}"}
  template:
    metadata:
      labels: {app: "%{name}"}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: database
          image: "%{image}"
          imagePullPolicy: IfNotPresent
          command: [bash, -ec, %{start}]
          env: %{env}
          ports: [{containerPort: %{port}}]
          readinessProbe:
            exec: {command: [bash, -c, %{probe}]}
            periodSeconds: 1
            timeoutSeconds: 10
          volumeMounts: [{name: data, mountPath: "%{dataPath}"}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
