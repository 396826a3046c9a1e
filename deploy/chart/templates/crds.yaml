{{- /* The CRDs are not in a crds folder, which Helm 4 applies over whatever exists and Helm 3 never upgrades. */}}
{{- if .Values.crds.install }}
{{- $all := required "Install the chart that the build packages, in deploy/target/rekindle/rekindle/chart." (.Files.Get "crds.yaml") }}
{{- $wanted := dict "rekindle.dev" .Values.operator.enabled "dataprotection.kubeblocks.io" .Values.operator.standalone "pgbackrest.cnpg.opera.com" .Values.plugin.enabled }}
{{- range splitList "\n---\n" $all }}
{{- $crd := fromYaml . }}
{{- $existing := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name }}
{{- $notes := dig "metadata" "annotations" dict $existing }}
{{- $ours := and (eq (get $notes "meta.helm.sh/release-name") $.Release.Name) (eq (get $notes "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- /* KubeBlocks' CRDs have this annotation, also where they have replaced the CRDs of this release. */}}
{{- $replaced := hasKey $notes "controller-gen.kubebuilder.io/version" }}
{{- if and (get $wanted $crd.spec.group) (or (not $existing) (and $ours (not $replaced))) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false,ServerSideApply=true") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
