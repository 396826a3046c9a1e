apiVersion: v1
kind: Service
metadata: {name: "%{name}"}
spec:
  selector: {store: "%{name}"}
  publishNotReadyAddresses: true
  ports:
    - {port: 443, targetPort: 9000}
---
apiVersion: v1
kind: Pod
metadata:
  name: "%{name}"
  labels: {store: "%{name}"}
spec:
  terminationGracePeriodSeconds: 1
  volumes:
    - {name: data, emptyDir: {}}
    # In memory, because only there is the size enforced, and a test fills it.
    - {name: drive, emptyDir: {medium: Memory, sizeLimit: "%{size}"}}
    - name: tls
      secret:
        secretName: "%{name}"
        items: [{key: tls.crt, path: public.crt}, {key: tls.key, path: private.key}]
  containers:
    - name: minio
      image: "%{image}"
      imagePullPolicy: IfNotPresent
      env:
        - {name: MINIO_ROOT_USER, valueFrom: {secretKeyRef: {name: "%{name}", key: id}}}
        - {name: MINIO_ROOT_PASSWORD, valueFrom: {secretKeyRef: {name: "%{name}", key: secret}}}
        - {name: MINIO_BROWSER, value: "off"}
        - {name: MINIO_UPDATE, value: "off"}
        - {name: MINIO_CI_CD, value: "on"}
        - {name: HOME, value: /data}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: drive, mountPath: /data/drive}
        - {name: tls, mountPath: /tls}
      command:
        - sh
        - -c
        - |
          mkdir -p /data/certs && cp /tls/p* /data/certs
          while sleep 0.1; do
            [ -e /data/on ] || continue
            minio server --certs-dir /data/certs /data/drive >>/data/log 2>&1 &
            echo $! >/data/pid
            wait
            rm /data/pid
          done
