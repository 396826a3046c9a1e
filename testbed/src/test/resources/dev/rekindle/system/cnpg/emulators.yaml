apiVersion: v1
kind: Service
metadata: {name: emulators}
spec:
  selector: {app: emulators}
  ports:
    - {name: azure, port: 10000}
    - {name: gcs, port: 4443}
    - {name: token, port: 8443}
---
apiVersion: v1
kind: Pod
metadata:
  name: emulators
  labels: {app: emulators}
spec:
  terminationGracePeriodSeconds: 1
  volumes:
    - {name: tls, secret: {secretName: emulators}}
  containers:
    - name: azure
      image: "%{image}"
      imagePullPolicy: IfNotPresent
      env:
        - {name: AZURITE_ACCOUNTS, value: "%{account}"}
        - {name: NODE_EXTRA_CA_CERTS, value: /tls/tls.crt}
      command: [/azurite/node, /azurite/node_modules/azurite/dist/src/blob/main.js, --blobHost=0.0.0.0, --cert=/tls/tls.crt,
        --key=/tls/tls.key, --inMemoryPersistence, --disableProductStyleUrl, --disableTelemetry, --skipApiVersionCheck]
      readinessProbe: {tcpSocket: {port: 10000}, periodSeconds: 1}
      volumeMounts: [{name: tls, mountPath: /tls}]
    - name: gcs
      image: "%{image}"
      imagePullPolicy: IfNotPresent
      command:
        - sh
        - -ec
        - |
          mkdir -p /buckets/backups
          exec /fake-gcs-server -backend=memory -data=/buckets -cert-location=/tls/tls.crt -private-key-location=/tls/tls.key
      readinessProbe: {tcpSocket: {port: 4443}, periodSeconds: 1}
      volumeMounts: [{name: tls, mountPath: /tls}]
    # A stand-in for Google's token service, which fake-gcs-server lacks. It gives anyone a token.
    - name: token
      image: "%{image}"
      imagePullPolicy: IfNotPresent
      command:
        - /azurite/node
        - -e
        - |
          const tls = {cert: fs.readFileSync("/tls/tls.crt"), key: fs.readFileSync("/tls/tls.key")};
          const token = JSON.stringify({token_type: "Bearer", access_token: "any", expires_in: 3600});
          https.createServer(tls, (request, response) => response.end(token)).listen(8443);
      readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
      volumeMounts: [{name: tls, mountPath: /tls}]
