# For the testbed's stand-in for KubeBlocks, which runs the same image whatever version is declared.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: "%{cluster}"
spec:
  terminationPolicy: Delete
  topology: standalone
  componentSpecs:
    - name: db
      componentDef: "%{namespace}"
      serviceVersion: "%{version}"
      replicas: 1
      volumeClaimTemplates:
        - name: data
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 1Gi}
