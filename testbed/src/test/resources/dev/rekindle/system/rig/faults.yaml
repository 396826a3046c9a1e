# Lets a test stop the operator at an exact write: the API server denies it to an operator with the fault's name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: faults}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [rekindle.dev, batch, apps, apps.kubeblocks.io, ""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [restores, restores/status, opsrequests/status, jobs, statefulsets, clusters, configmaps, secrets, persistentvolumes]
  variables:
    - {name: fault, expression: request.userInfo.username}
    - {name: resource, expression: request.resource.resource}
  validations:
    - reason: Forbidden
      message: denied by the test
      expression: >-
        !(variables.fault == 'cannot-write' && variables.resource == 'configmaps'
        || variables.fault == 'cannot-hand-over' && variables.resource == 'persistentvolumes'
        || variables.fault == 'cannot-create-job' && variables.resource == 'jobs'
        || variables.fault == 'cannot-record-job' && variables.resource == 'restores' && has(object.status) && has(object.status.actions)
        || variables.fault == 'cannot-release-job' && variables.resource == 'jobs' && request.operation == 'UPDATE'
        || variables.fault == 'cannot-record-plan' && variables.resource == 'opsrequests' && has(object.status.plan)
        || variables.fault == 'cannot-create-restore' && variables.resource == 'restores'
        || variables.fault == 'cannot-record-restore' && variables.resource == 'opsrequests' && has(object.status.plan)
           && has(object.status.plan.parts[0].instances[0].restoreUid)
        || variables.fault == 'cannot-record-intent' && variables.resource == 'opsrequests' && has(object.status.replicaChange)
        || variables.fault == 'cannot-record-end' && variables.resource == 'opsrequests' && has(object.status.completionTimestamp)
        || variables.fault == 'cannot-create-secret' && variables.resource == 'secrets'
        || variables.fault == 'cannot-create-load' && variables.resource == 'restores' && has(object.spec.readyConfig)
        || variables.resource == 'opsrequests' && has(object.status.newCluster) && has(object.status.newCluster.creation)
           && (variables.fault == 'cannot-record-' + object.status.newCluster.creation
           || variables.fault == 'cannot-record-load' && has(object.status.newCluster.loads[0].restoreUid))
        || variables.fault == 'cannot-raise' && variables.resource in ['statefulsets', 'clusters'] && !request.dryRun
        || variables.fault == 'cannot-record-raise' && variables.resource == 'opsrequests' && has(object.status.replicaChange)
           && object.status.replicaChange == 'Applied')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: faults}
spec:
  policyName: faults
  validationActions: [Deny]
