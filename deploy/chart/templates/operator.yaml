{{- if .Values.operator.enabled }}
{{- $values := .Values.operator }}
{{- $args := list "operator" "--leader-elect" (print "--lease-name=" .Release.Name) (print "--log-format=" $values.logFormat) (print "--datasafed-image=" .Values.jobs.datasafedImage) (print "--exec-image=" .Values.jobs.execImage) }}
{{- if $values.standalone }}{{ $args = append $args "--standalone" }}{{ end }}
{{- if or $values.policyMetrics (.Values.alerts).enabled }}{{ $args = append $args "--policy-metrics" }}{{ end }}
{{- with $values.maxDrills }}{{ $args = append $args (print "--max-drills=" .) }}{{ end }}
{{- with $values.maxBackups }}{{ $args = append $args (print "--max-backups=" .) }}{{ end }}
{{- if .Values.dashboard.expose }}{{ $args = append $args "--http-address=0.0.0.0" }}{{ end }}
{{- with $values.namespaces }}{{ $args = append $args (print "--namespaces=" (join "," .)) }}{{ end }}
{{- with $values.accountKeySecret }}{{ $args = append $args (print "--account-key-secret=" .) }}{{ end }}
{{- range $from, $to := .Values.jobs.registries }}{{ $args = append $args (printf "--job-registry=%s=%s" $from $to) }}{{ end }}
{{- range .Values.jobs.pullSecrets }}{{ $args = append $args (print "--job-pull-secret=" .) }}{{ end }}
{{- range $key, $value := .Values.jobs.serviceAccountAnnotations }}{{ $args = append $args (printf "--job-account-annotation=%s=%s" $key $value) }}{{ end }}
{{- $part := dict "root" . "component" "operator" "name" .Release.Name "namespace" .Release.Namespace "values" $values "args" $args }}
{{- with .Values.jobs.podTemplate }}
{{- /* The file comes from an annotation of the operator's own Pod, so that a change of the template replaces the Pod. */}}
{{- $item := dict "path" "template.json" "fieldRef" (dict "fieldPath" "metadata.annotations['rekindle.dev/job-template']") }}
{{- $_ := set $part "annotations" (dict "rekindle.dev/job-template" (toJson .)) }}
{{- $_ = set $part "volumes" (list (dict "name" "jobs" "downwardAPI" (dict "items" (list $item)))) }}
{{- $_ = set $part "mounts" (list (dict "name" "jobs" "mountPath" "/etc/rekindle/jobs" "readOnly" true)) }}
{{- $_ = set $part "args" (append $args "--job-template=/etc/rekindle/jobs/template.json") }}
{{- end }}
{{ include "rekindle.workload" $part }}
{{ include "rekindle.grant" (dict "part" $part "role" "cluster" "in" "" "rules" (include "rekindle.rules.cluster" .)) }}
{{ include "rekindle.grant" (dict "part" $part "role" "home" "in" .Release.Namespace "rules" (include "rekindle.rules.home" .)) }}
{{- range $values.namespaces | default (list "") }}
{{ include "rekindle.grant" (dict "part" $part "role" "namespaced" "in" . "rules" (include "rekindle.rules.namespaced" $)) }}
{{- end }}
{{- if and $values.accountKeySecret $values.namespaces }}
{{- $key := splitList "/" $values.accountKeySecret }}
{{ include "rekindle.grant" (dict "part" $part "role" "account-key" "in" (first $key) "rules" (printf "- {apiGroups: [''], resources: [secrets], resourceNames: [%q], verbs: [get]}" (index $key 1))) }}
{{- end }}
{{- if .Values.dashboard.expose }}
---
apiVersion: v1
kind: Service
metadata: {{- include "rekindle.metadata" $part | nindent 2 }}
spec:
  selector: {{- include "rekindle.labels" $part | nindent 4 }}
  ports:
    - {name: dashboard, port: 8080}
{{- end }}
{{- end }}
