rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="bare", reason="NoUsableBase", instance="a"}', values: 1+0x30}
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="bare", reason="NoUsableBase", instance="b"}', values: 1+0x30}
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="brief", reason="ArchiverStopped", instance="a"}', values: 1+0x3 stale}
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="elsewhere", reason="OtherBackupTool", instance="a"}', values: 1+0x30}
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="behind", reason="ArchiverLagging", instance="a"}', values: 1+0x30}
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="late", reason="ScheduleOverdue", instance="a"}', values: 1+0x30}
      - {series: 'rekindle_request_blocked{kind="Restore", namespace="shop", name="r", reason="Unschedulable"}', values: 1+0x7 stale}
      - {series: 'rekindle_request_blocked{kind="Restore", namespace="shop", name="r", reason="ImagePullFailed"}', values: _x8 1+0x22}
      - {series: 'rekindle_policy_fault{kind="BackupPolicy", namespace="shop", policy="drilled", reason="DrillFailed", instance="a"}', values: 1+0x30}
      - {series: 'rekindle_drill_passed{namespace="shop", drill="weekly", instance="a"}', values: 1 1 1 0+0x27}
      - {series: 'rekindle_drill_passed{namespace="shop", drill="weekly", instance="b"}', values: 1 1 1 0+0x27}
      - {series: 'rekindle_drill_overdue{namespace="shop", drill="weekly", instance="a"}', values: 0+0x30}
      - {series: 'rekindle_drill_overdue{namespace="shop", drill="starved", instance="a"}', values: 1+0x30}
      - {series: 'rekindle_cache_stale_seconds{instance="a"}', values: 0+0x30}
      - {series: 'rekindle_cache_stale_seconds{instance="b"}', values: 0+60x30}
    alert_rule_test:
      - alertname: RekindleUnprotected
        eval_time: 14m
      - alertname: RekindleUnprotected
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, kind: BackupPolicy, namespace: shop, policy: bare}
            exp_annotations:
              summary: "shop/bare is not protected."
              description: "See why with: rekindle backups bare -n shop"
      - alertname: RekindleArchiverLagging
        eval_time: 4m
      - alertname: RekindleArchiverLagging
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, kind: BackupPolicy, namespace: shop, policy: behind}
            exp_annotations:
              summary: "The log of shop/behind is behind, so its newest commits cannot be restored."
              description: "See how far with: rekindle backups behind -n shop"
      - alertname: RekindleScheduleOverdue
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, kind: BackupPolicy, namespace: shop, policy: late}
            exp_annotations:
              summary: "A scheduled backup of shop/late is overdue."
              description: "See why with: rekindle backups late -n shop"
      - alertname: RekindleDrillFailed
        eval_time: 2m
      - alertname: RekindleDrillFailed
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, drill: weekly}
            exp_annotations:
              summary: "The last run of drill shop/weekly failed."
              description: "See why with: kubectl describe rkdrill weekly -n shop"
      - alertname: RekindleDrillOverdue
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, drill: starved}
            exp_annotations:
              summary: "A run of drill shop/starved is overdue."
              description: "See what it waits for with: kubectl describe rkdrill starved -n shop"
      - alertname: RekindleRequestStuck
        eval_time: 14m
      - alertname: RekindleRequestStuck
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Restore, namespace: shop, name: r}
            exp_annotations:
              summary: "Restore shop/r has been blocked for 15 minutes."
              description: "See what it waits for with: rekindle status r -n shop"
      - alertname: RekindleBlind
        eval_time: 20m
  # The only replica is cut off from the API server, and then it is gone.
  - interval: 1m
    input_series:
      - {series: 'rekindle_cache_stale_seconds{instance="a"}', values: 0+60x15 stale}
    alert_rule_test:
      - alertname: RekindleBlind
        eval_time: 9m
      - alertname: RekindleBlind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No replica of Rekindle reports current data, so its other alerts cannot be trusted."
              description: "Check the operator's Pods, their connection to the API server, and that Prometheus scrapes them."
      - alertname: RekindleBlind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No replica of Rekindle reports current data, so its other alerts cannot be trusted."
              description: "Check the operator's Pods, their connection to the API server, and that Prometheus scrapes them."
