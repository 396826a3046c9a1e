# A MinIO to practise on, with the bucket "backups". Its files are lost with its Pod.
apiVersion: v1
kind: Service
metadata:
  name: minio
  namespace: rekindle
spec:
  selector: {app: minio}
  ports:
    - {port: 9000}
---
apiVersion: v1
kind: Pod
metadata:
  name: minio
  namespace: rekindle
  labels: {app: minio}
spec:
  containers:
    - name: minio
      image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
      command: [sh, -ec, "mkdir -p /data/drive/backups && exec minio server /data/drive"]
      env:
        - {name: MINIO_ROOT_USER, value: practice}
        - {name: MINIO_ROOT_PASSWORD, value: only-for-practice}
        - {name: MINIO_BROWSER, value: "off"}
        - {name: MINIO_UPDATE, value: "off"}
        # Lets MinIO use a folder on the node's root disk.
        - {name: MINIO_CI_CD, value: "on"}
        - {name: HOME, value: /data}
      volumeMounts:
        - {name: data, mountPath: /data}
      readinessProbe:
        httpGet: {path: /minio/health/cluster, port: 9000}
        periodSeconds: 2
  volumes:
    - {name: data, emptyDir: {}}
