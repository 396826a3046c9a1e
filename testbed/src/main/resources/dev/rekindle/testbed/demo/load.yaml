apiVersion: rekindle.dev/v1alpha1
kind: Restore
metadata:
  name: "into-%{cluster}"
spec:
  backup: {name: orders-dump, namespace: "%{namespace}"}
  # A forgery. It never reaches the script, and the dashboard lists it as dropped.
  env:
    - {name: DP_TARGET_COMPONENT_SERVICE_VERSION, value: 15.0.0}
  readyConfig:
    connectionCredential: {secretName: postgres}
    jobAction:
      target:
        podSelector:
          matchLabels: {app.kubernetes.io/instance: "%{cluster}"}
