apiVersion: v1
kind: Pod
metadata: {name: lab}
spec:
  terminationGracePeriodSeconds: 1
  volumes:
    - {name: lab, emptyDir: {}}
    - {name: datasafed, emptyDir: {}}
    - {name: scripts, configMap: {name: lab}}
  initContainers:
    - name: datasafed
      image: "%{datasafed}"
      imagePullPolicy: IfNotPresent
      command: [sh, -c, /scripts/install-datasafed.sh /opt/datasafed]
      volumeMounts: [{name: datasafed, mountPath: /opt/datasafed}]
  containers:
    - name: lab
      image: "%{postgres}"
      imagePullPolicy: IfNotPresent
      # As the first process, the shell reaps the servers and scripts that have ended.
      command: [bash, -c, sleep infinity & wait]
      env:
        - {name: LAB, value: /lab}
        - {name: SCRIPTS, value: /scripts}
        - {name: DP_DATASAFED_BIN_PATH, value: /opt/datasafed}
        - {name: REKINDLE_CPU_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        - {name: REKINDLE_MEMORY_LIMIT_MIB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
      volumeMounts:
        - {name: lab, mountPath: /lab}
        - {name: datasafed, mountPath: /opt/datasafed}
        - {name: scripts, mountPath: /scripts}
