{{- if .Values.plugin.enabled }}
{{- $values := .Values.plugin }}
{{- $name := print .Release.Name "-pgbackrest" }}
{{- $part := dict "root" . "component" "plugin" "name" $name "namespace" $values.namespace "values" $values }}
{{- $_ := set $part "args" (list "operator" "--server-cert=/server/tls.crt" "--server-key=/server/tls.key" "--client-cert=/client/tls.crt") }}
{{- $_ := set $part "env" (list (dict "name" "SIDECAR_IMAGE" "value" $values.image)) }}
{{- $_ := set $part "mounts" (list (dict "name" "server" "mountPath" "/server") (dict "name" "client" "mountPath" "/client")) }}
{{- $_ := set $part "volumes" (list
  (dict "name" "server" "secret" (dict "secretName" (print $name "-server-tls")))
  (dict "name" "client" "secret" (dict "secretName" (print $name "-client-tls") "items" (list (dict "key" "tls.crt" "path" "tls.crt"))))) }}
{{ include "rekindle.workload" $part }}
{{ include "rekindle.grant" (dict "part" $part "role" "hooks" "in" "" "rules" (include "rekindle.rules.plugin" .)) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ $values.namespace }}
  labels:
    cnpg.io/pluginName: pgbackrest.cnpg.opera.com
  annotations:
    cnpg.io/pluginPort: "9090"
    cnpg.io/pluginServerSecret: {{ $name }}-server-tls
    cnpg.io/pluginClientSecret: {{ $name }}-client-tls
spec:
  selector: {{- include "rekindle.labels" $part | nindent 4 }}
  ports:
    - {name: grpc, port: 9090}
{{- range $side := list "server" "client" }}
{{- $secret := printf "%s-%s-tls" $name $side }}
{{- if eq $values.certificates "helm" }}
{{- $existing := lookup "v1" "Secret" $values.namespace $secret }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata: {name: {{ $secret }}, namespace: {{ $values.namespace }}}
{{- if $existing }}
data: {{ toJson $existing.data }}
{{- else }}
{{- $made := genSelfSignedCert (print $name "-" $side) nil (list $name) 3650 }}
data: {tls.crt: {{ b64enc $made.Cert }}, tls.key: {{ b64enc $made.Key }}}
{{- end }}
{{- else if eq $values.certificates "cert-manager" }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $secret }}, namespace: {{ $values.namespace }}}
spec:
  secretName: {{ $secret }}
  commonName: pgbackrest-{{ $side }}
  dnsNames: [{{ $name }}]
  usages: [{{ $side }} auth]
  issuerRef: {kind: Issuer, name: {{ $name }}}
{{- end }}
{{- end }}
{{- if eq $values.certificates "cert-manager" }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}, namespace: {{ $values.namespace }}}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
