# Prometheus' alert rules for Rekindle. They need --policy-metrics. docs/protection.md says what to do about each.
# Every replica of the operator reports the same databases, so each rule takes the maximum over the replicas.
groups:
  - name: rekindle
    rules:
      - alert: RekindleUnprotected
        expr: |
          max by (kind, namespace, policy) (rekindle_policy_fault{reason!~"ArchiverLagging|ScheduleOverdue|OtherBackupTool|DrillFailed"})
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.policy }} is not protected."
          description: "See why with: rekindle backups {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: RekindleArchiverLagging
        expr: |
          max by (kind, namespace, policy) (rekindle_policy_fault{reason="ArchiverLagging"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The log of {{ $labels.namespace }}/{{ $labels.policy }} is behind, so its newest commits cannot be restored."
          description: "See how far with: rekindle backups {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: RekindleScheduleOverdue
        expr: |
          max by (kind, namespace, policy) (rekindle_policy_fault{reason="ScheduleOverdue"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A scheduled backup of {{ $labels.namespace }}/{{ $labels.policy }} is overdue."
          description: "See why with: rekindle backups {{ $labels.policy }} -n {{ $labels.namespace }}"
      - alert: RekindleDrillFailed
        expr: |
          min by (namespace, drill) (rekindle_drill_passed) == 0
        labels: {severity: critical}
        annotations:
          summary: "The last run of drill {{ $labels.namespace }}/{{ $labels.drill }} failed."
          description: "See why with: kubectl describe rkdrill {{ $labels.drill }} -n {{ $labels.namespace }}"
      - alert: RekindleDrillOverdue
        expr: |
          max by (namespace, drill) (rekindle_drill_overdue) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A run of drill {{ $labels.namespace }}/{{ $labels.drill }} is overdue."
          description: "See what it waits for with: kubectl describe rkdrill {{ $labels.drill }} -n {{ $labels.namespace }}"
      # The reason is left out, or a request that goes from one blocker to another would never be stuck for long.
      - alert: RekindleRequestStuck
        expr: |
          max by (kind, namespace, name) (rekindle_request_blocked)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been blocked for 15 minutes."
          description: "See what it waits for with: rekindle status {{ $labels.name }} -n {{ $labels.namespace }}"
      # Without this rule, the others would fall silent together with the operator.
      - alert: RekindleBlind
        expr: |
          min(rekindle_cache_stale_seconds) > 0 or absent(rekindle_cache_stale_seconds)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No replica of Rekindle reports current data, so its other alerts cannot be trusted."
          description: "Check the operator's Pods, their connection to the API server, and that Prometheus scrapes them."
