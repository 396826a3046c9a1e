{{/* The operator's rights in each namespace that it serves. docs/security.md gives the reasons. */}}
{{- define "rekindle.rules.namespaced" -}}
- {apiGroups: [rekindle.dev], resources: [restores], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [rekindle.dev], resources: [opsrequests], verbs: [get, list, watch, patch, delete]}
- {apiGroups: [rekindle.dev], resources: [backupsources], verbs: [get, list, watch, create, patch]}
- {apiGroups: [rekindle.dev], resources: [restoredrills], verbs: [get, list, watch, patch]}
- {apiGroups: [rekindle.dev], resources: [restores/status, opsrequests/status, backupsources/status, restoredrills/status], verbs: [update]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, create, delete]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/log, configmaps], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [list, watch, create]}
- {apiGroups: [""], resources: [secrets], verbs: [get, create, delete]}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get, create{{ if .Values.jobs.serviceAccountAnnotations }}, patch{{ end }}]}
# The operator enters the Pods of an import, and Kubernetes lets it grant an exec Job only the rights that it holds.
- {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, create]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, patch]}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [backups, backuppolicies, backupschedules], verbs: [get, list, watch]}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [restores], verbs: [get, create]}
- {apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [get, list, watch, create, patch]}
- {apiGroups: [apps.kubeblocks.io], resources: [components], verbs: [get, list, watch, create, delete]}
- {apiGroups: [workloads.kubeblocks.io], resources: [instancesets, instances], verbs: [get, list, watch]}
- {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list, watch]}
- {apiGroups: [gateway.networking.k8s.io], resources: [referencegrants], verbs: [list, watch]}
- {apiGroups: [postgresql.cnpg.io], resources: [clusters, scheduledbackups], verbs: [list, watch]}
- {apiGroups: [pgbackrest.cnpg.opera.com], resources: [archives], verbs: [get, list, watch]}
# A drill cuts its database off, and recovers a CloudNativePG Cluster of its own.
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, create, delete]}
- {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, create, delete]}
{{- if .Values.operator.volumeHandover }}
- {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumeclaims/status, secrets], verbs: [patch]}
- {apiGroups: [""], resources: [pods], verbs: [delete]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [backuppolicies], verbs: [patch]}
{{- end }}
{{- if .Values.operator.standalone }}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [backups], verbs: [create, patch, delete]}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [backups/status, backuppolicies/status, backupschedules/status], verbs: [update]}
- {apiGroups: [""], resources: [secrets], verbs: [patch]}
{{- end }}
{{- end }}

{{- define "rekindle.rules.cluster" -}}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [actionsets, backuprepos], verbs: [get, list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [get{{ if .Values.operator.volumeHandover }}, patch{{ end }}]}
- {apiGroups: [""], resources: [nodes], verbs: [list]}
- {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents], verbs: [get]}
- {apiGroups: [apps.kubeblocks.io], resources: [componentdefinitions, shardingdefinitions], verbs: [get]}
# This lets the operator notice a kind that is installed later, without polling for it.
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
{{- if .Values.dashboard.expose }}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- end }}
{{- if .Values.operator.standalone }}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [backuprepos], verbs: [patch]}
- {apiGroups: [dataprotection.kubeblocks.io], resources: [actionsets/status, backuprepos/status], verbs: [update]}
# These let the operator notice KubeBlocks in any namespace.
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [abd03fda.kubeblocks.io], verbs: [list, watch]}
{{- end }}
{{- end }}

{{- define "rekindle.rules.home" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}
{{- if .Values.operator.standalone }}
# The operator reads the repositories' credentials.
- {apiGroups: [""], resources: [secrets], verbs: [get]}
{{- end }}
{{- end }}

{{- define "rekindle.rules.plugin" -}}
- {apiGroups: [pgbackrest.cnpg.opera.com], resources: [archives], verbs: [get]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, create, patch]}
# The controller uses neither of the next two rights itself, but Kubernetes lets it grant a sidecar only those that it holds.
- {apiGroups: [pgbackrest.cnpg.opera.com], resources: [archives/status], verbs: [patch]}
- {apiGroups: [""], resources: [secrets], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
