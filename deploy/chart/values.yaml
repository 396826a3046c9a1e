imagePullPolicy: IfNotPresent
# Names of Secrets, for Rekindle's own Pods.
imagePullSecrets: []
nodeSelector: {}
tolerations: []
priorityClassName: ""

crds:
  # Installs and upgrades those that are absent or this release's own. Tools that only render the chart cannot see
  # whose a CRD is: with those, turn this off if another product has installed one of them.
  install: true

operator:
  enabled: true
  # Required. There is no published image: see docs/install.md.
  image: ""
  replicas: 2
  # Also takes the Backups. Only where KubeBlocks is not installed.
  standalone: false
  # Empty for all. Otherwise it serves these alone, and its rights on namespaced kinds end there.
  namespaces: []
  # NAMESPACE/NAME or NAMESPACE/NAME/KEY of the key of the passwords in KubeBlocks' Backups.
  accountKeySecret: ""
  logFormat: text
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}

dashboard:
  # Adds a Service, and asks each visitor for a Kubernetes token. Otherwise use kubectl port-forward.
  expose: false

# The Jobs that restore and back up.
jobs:
  datasafedImage: docker.io/apecloud/datasafed:0.2.3
  execImage: registry.k8s.io/kubectl:v1.34.3
  # For example docker.io: mirror.example.com/hub
  registries: {}
  # Names of Secrets, which must exist in each Job's namespace.
  pullSecrets: []
  # For a cloud identity. Jobs that name no account then run as rekindle-jobs, which bears these.
  serviceAccountAnnotations: {}

# The CloudNativePG plugin.
plugin:
  enabled: false
  # Required if enabled. The database Pods run it too.
  image: ""
  # CloudNativePG looks for plugins only in its operator's namespace.
  namespace: cnpg-system
  replicas: 2
  # helm: made once, for ten years. cert-manager: renewed by it. existing: you provide the two Secrets.
  certificates: helm
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 384Mi}

serviceMonitor:
  enabled: false
  labels: {}
