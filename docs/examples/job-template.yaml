metadata:
  labels: {team: storage}
spec:
  tolerations:
    - {key: dedicated, value: databases, effect: NoSchedule}
  containers:
    - name: "*"
      resources:
        requests: {cpu: 100m, memory: 128Mi}
        limits: {cpu: "2", memory: 1Gi}
