{{- /* What a BackupSource needs beside the operator. docs/backup-source.md#the-two-traps gives the reasons. */}}
{{- if and .Values.operator.enabled .Values.operator.volumeHandover }}
{{- $name := printf "%s-%s" .Release.Namespace .Release.Name }}
{{- if .Capabilities.APIVersions.Has "populator.storage.k8s.io/v1beta1/VolumePopulator" }}
---
apiVersion: populator.storage.k8s.io/v1beta1
kind: VolumePopulator
metadata:
  name: {{ $name }}-source
sourceKind: {group: rekindle.dev, kind: BackupSource}
---
apiVersion: populator.storage.k8s.io/v1beta1
kind: VolumePopulator
metadata:
  name: {{ $name }}-backup
sourceKind: {group: rekindle.dev, kind: Backup}
{{- end }}
{{- if semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version }}
{{- $claims := dict "resourceRules" (list (dict "apiGroups" (list "") "apiVersions" (list "v1") "operations" (list "CREATE") "resources" (list "persistentvolumeclaims"))) }}
{{- with .Values.operator.namespaces }}
{{- $_ := set $claims "namespaceSelector" (dict "matchExpressions" (list (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .))) }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}-lost-source
spec:
  matchConstraints: {{ toJson $claims }}
  matchConditions:
    - name: kubeblocks-names-rekindle
      expression: "object.metadata.?annotations[?'apps.kubeblocks.io/restore-source-api-group'] == optional.of('rekindle.dev') && !has(object.spec.volumeName)"
  validations:
    - expression: has(object.spec.dataSourceRef)
      message: >-
        The claim is to be filled by Rekindle, but Kubernetes has dropped its dataSourceRef because that names a namespace, so the database would start empty.
        Have the Cluster's spec.restore.source name a BackupSource in its own namespace, and give the other namespace there.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-lost-source
spec:
  policyName: {{ $name }}-lost-source
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}-ignoring-class
spec:
  # Otherwise every claim of the cluster would be denied while the API server is still listing the StorageClasses.
  failurePolicy: Ignore
  paramKind: {apiVersion: storage.k8s.io/v1, kind: StorageClass}
  matchConstraints: {{ toJson $claims }}
  matchConditions:
    - name: names-rekindle
      expression: "object.spec.?dataSourceRef.?apiGroup == optional.of('rekindle.dev') && !has(object.spec.volumeName)"
    - name: has-this-class
      expression: "params != null && object.spec.?storageClassName == optional.of(params.metadata.name)"
  validations:
    # ClaimRules has the same list, for the dry run.
    - expression: "!(params.provisioner in ['rancher.io/local-path', 'kubernetes.io/no-provisioner'])"
      message: >-
        The claim is to be filled by Rekindle, but its StorageClass ignores dataSourceRef, so the database would start empty.
        Use a class with the provisioner rekindle.dev/staged in front of it, as docs/backup-source.md#local-path shows.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-ignoring-class
spec:
  policyName: {{ $name }}-ignoring-class
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
{{- end }}
{{- end }}
