imagePullPolicy: IfNotPresent
# The names of pull Secrets for Rekindle's own Pods.
imagePullSecrets: []
nodeSelector: {}
tolerations: []
priorityClassName: ""

crds:
  # Installs the CRDs that are absent, and upgrades the CRDs that this release installed. A tool that only renders the
  # chart cannot see who owns a CRD. With such a tool, turn this off if another product has installed any of the CRDs.
  install: true

operator:
  enabled: true
  # Required. There is no published image: see docs/install.md.
  image: ""
  replicas: 2
  # Makes the operator take Backups too. Turn this on only where KubeBlocks is not installed.
  standalone: false
  # Allows Rollbacks and BackupSources. The operator may then change every PersistentVolume of the cluster. See docs/security.md.
  volumeHandover: false
  # The namespaces to serve, or empty for all. The operator's rights on namespaced kinds are limited to match.
  namespaces: []
  # The Secret with the key that decrypts the passwords in KubeBlocks' Backups: NAMESPACE/NAME or NAMESPACE/NAME/KEY.
  accountKeySecret: ""
  # Adds metrics for each policy, each drill and each blocked request. Their labels hold names, and /metrics asks for no token.
  policyMetrics: false
  # How many runs of RestoreDrills may be under way at once.
  maxDrills: 1
  # How many Backups are taken at once, with standalone. 0 means no limit.
  maxBackups: 0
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
  # Replaces the start of the Jobs' image names. For example, docker.io: mirror.example.com/hub
  registries: {}
  # The names of pull Secrets, which must exist in each Job's namespace.
  pullSecrets: []
  # For a cloud identity. Jobs that name no service account then run as rekindle-jobs, which gets these annotations.
  serviceAccountAnnotations: {}
  # A partial Pod template for every Job: labels, annotations, tolerations, a node selector, a priority class, resources
  # and security contexts. The container named "*" stands for all containers. See docs/jobs.md.
  podTemplate: {}

# The CloudNativePG plugin.
plugin:
  enabled: false
  # Required if the plugin is enabled. The database Pods run this image too, as their sidecar.
  image: ""
  # CloudNativePG looks for plugins only in its operator's namespace.
  namespace: cnpg-system
  replicas: 2
  # Where the TLS certificates come from. helm: Helm makes them once, valid for ten years.
  # cert-manager: cert-manager issues and renews them. existing: you provide the two Secrets.
  certificates: helm
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 384Mi}

serviceMonitor:
  enabled: false
  labels: {}

# A PrometheusRule with alerts for databases that are not protected, for drills that fail, and for requests that
# are stuck. It turns operator.policyMetrics on. See docs/protection.md.
alerts:
  enabled: false
  # The labels by which your Prometheus selects its rules.
  labels: {}
