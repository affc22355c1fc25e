# Alert rules for the gauges of `hwlimits health --prometheus` and `hwlimits fleet --prometheus`.
groups:
  - name: hwlimits
    rules:
      - alert: HwlimitsMachineFault
        expr: hwlimits_health_fault unless on (node) hwlimits_fleet_node_at_fault
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.node }}: {{ $labels.reason }}"}
      - alert: HwlimitsNodeFault
        expr: hwlimits_fleet_node_fault
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.node }}: {{ $labels.reason }}"}
      - alert: HwlimitsLinkFault
        expr: hwlimits_fleet_link_fault
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.node }} to {{ $labels.partner }}: {{ $labels.reason }}"}
      - alert: HwlimitsSharedFault
        expr: hwlimits_fleet_shared_fault
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.reason }}"}
      - alert: HwlimitsNoVerdict
        expr: >-
          (hwlimits_health_status == 3 unless on (node) hwlimits_fleet_node_at_fault)
          or hwlimits_fleet_node_in_doubt == 1 or hwlimits_fleet_node_missing == 1
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.node }} got no verdict; measure it again"}
      - alert: HwlimitsStale
        expr: time() - hwlimits_run_start_time_seconds > 35 * 86400
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.node }} was last measured over five weeks ago"}
