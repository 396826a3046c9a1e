{{/* Each template here takes a dict with root, and with the component, name, namespace and values of the operator or the plugin. */}}

{{- define "rekindle.labels" -}}
app.kubernetes.io/name: rekindle
app.kubernetes.io/instance: {{ .root.Release.Name }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "rekindle.metadata" -}}
name: {{ .name }}
namespace: {{ .namespace }}
labels: {{- include "rekindle.labels" . | nindent 2 }}
{{- end }}

{{/* A ServiceAccount, a Deployment and a PodDisruptionBudget. The dict also has args, and may have annotations, env, mounts and volumes. */}}
{{- define "rekindle.workload" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "rekindle.metadata" . | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rekindle.metadata" . | nindent 2 }}
spec:
  replicas: {{ .values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "rekindle.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "rekindle.labels" . | nindent 8 }}
      {{- with .annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ .name }}
      enableServiceLinks: false
      priorityClassName: {{ .root.Values.priorityClassName | quote }}
      nodeSelector: {{ toJson .root.Values.nodeSelector }}
      tolerations: {{ toJson .root.Values.tolerations }}
      {{- with .root.Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "rekindle.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes: {{ toJson (.volumes | default list) }}
      containers:
        - name: {{ .component }}
          image: {{ required (printf "Set %s.image to the image that you pushed. See docs/install.md." .component) .values.image | quote }}
          imagePullPolicy: {{ .root.Values.imagePullPolicy }}
          args: {{- toYaml .args | nindent 12 }}
          env: {{ toJson (.env | default list) }}
          volumeMounts: {{ toJson (.mounts | default list) }}
          resources: {{ toJson .values.resources }}
          ports:
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- if gt (int .values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rekindle.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "rekindle.labels" . | nindent 6 }}
{{- end }}
{{- if .root.Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata: {{- include "rekindle.metadata" (merge (dict "name" (printf "%s-metrics" .name)) .) | nindent 2 }}
spec:
  selector: {{- include "rekindle.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8081}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .name }}
  namespace: {{ .namespace }}
  labels: {{ toJson .root.Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: {{- include "rekindle.labels" . | nindent 6 }}
  endpoints:
    - {port: metrics, honorLabels: true}
{{- end }}
{{- end }}

{{/* A role and its binding. The dict has "role", "rules" as YAML text, "part" as above, and "in": a namespace, or empty for all. */}}
{{- define "rekindle.grant" }}
{{- $kind := ternary "Role" "ClusterRole" (ne .in "") }}
{{- $name := printf "%s-%s-%s" .part.root.Release.Namespace .part.name .role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with .in }}
  namespace: {{ quote . }}
  {{- end }}
rules: {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with .in }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .part.name }}, namespace: {{ .part.namespace }}}
{{- end }}
