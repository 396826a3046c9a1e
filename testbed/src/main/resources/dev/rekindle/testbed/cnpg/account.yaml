# Of what CloudNativePG grants its instances, the sidecar uses only this.
apiVersion: v1
kind: ServiceAccount
metadata: {name: "%{cluster}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "%{cluster}"}
rules:
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [postgresql.cnpg.io], resources: [backups], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "%{cluster}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "%{cluster}"}
subjects:
  - {kind: ServiceAccount, name: "%{cluster}"}
