{{- if and .Values.operator.enabled (.Values.alerts).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson (.Values.alerts.labels | default dict) }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
