# The rules run at 1h for the window that ends at 55m, and at 2h for that from 55m to 115m.
rule_files: [../../../charts/kerf/rules/bill.yaml]
evaluation_interval: 1h
tests:
- name: a pod that outlives a leader and a monitor, and is evicted at 100m
  interval: 1m
  input_series:
  - {series: 'kerf_scheduler_grants_known_since_timestamp_seconds', values: 0x120}
  # The second leader saw it with other labels, and no scrape falls between 50m and 58m.
  - {series: 'kerf_pod_granted_cards{uid="1",namespace="ml",queue="q",model="T4",labels="a=1",instance="a"}', values: 2x50}
  - {series: 'kerf_pod_granted_cards{uid="1",namespace="ml",queue="q",model="T4",labels="a=2",instance="b"}', values: _x58 2x52}
  - {series: 'kerf_pod_grant_start_timestamp_seconds{uid="1",instance="a"}', values: 0x50}
  - {series: 'kerf_pod_grant_start_timestamp_seconds{uid="1",instance="b"}', values: _x58 0x52}
  - {series: 'kerf_pod_grant_held_timestamp_seconds{uid="1",instance="a"}', values: 0+60x50}
  - {series: 'kerf_pod_grant_held_timestamp_seconds{uid="1",instance="b"}', values: _x58 3480+60x41}
  - {series: 'kerf_pod_grant_end_timestamp_seconds{uid="1",instance="b",evicted="true"}', values: _x100 6000x10}
  # It uses half a card until 55m and one from then on. No monitor runs from 70m to 80m.
  - {series: 'kerf_pod_used_card_seconds_total{uid="1",model="T4",monitor_start="1"}', values: 0+30x55 1710+60x14}
  - {series: 'kerf_pod_measured_seconds_total{uid="1",model="T4",monitor_start="1"}', values: 0+60x70}
  - {series: 'kerf_pod_used_card_seconds_total{uid="1",model="T4",monitor_start="2"}', values: _x80 0+60x20}
  - {series: 'kerf_pod_measured_seconds_total{uid="1",model="T4",monitor_start="2"}', values: _x80 0+60x20}
  promql_expr_test:
  - expr: sum by (kind) (kerf:queue_card_seconds:hourly)
    eval_time: 1h
    exp_samples:
    - {labels: '{kind="granted"}', value: 6600}
    - {labels: '{kind="measured"}', value: 6600}
    - {labels: '{kind="used"}', value: 1650}
  - expr: sum by (kind) (kerf:label_card_seconds:hourly)
    eval_time: 2h
    exp_samples:
    - {labels: '{kind="granted"}', value: 5400}
    - {labels: '{kind="measured"}', value: 4200}
    - {labels: '{kind="used"}', value: 2700}
    - {labels: '{kind="lost"}', value: 12000}
  - expr: sum by (kind) (kerf:window_timestamp_seconds:hourly)
    eval_time: 2h
    exp_samples:
    - {labels: '{kind="start"}', value: 3300}
    - {labels: '{kind="end"}', value: 6900}

- name: a pod of 8 seconds that crosses two windows, and is first scraped after its end
  interval: 1m
  input_series:
  # The scheduler is away when the second window ends, so that one is not whole.
  - {series: 'kerf_scheduler_grants_known_since_timestamp_seconds', values: 0x110}
  - {series: 'kerf_pod_granted_cards{uid="2",namespace="ml",queue="q",model="T4"}', values: _x56 0.5x9}
  - {series: 'kerf_pod_grant_start_timestamp_seconds{uid="2"}', values: _x56 3298x9}
  - {series: 'kerf_pod_grant_end_timestamp_seconds{uid="2",evicted="false"}', values: _x56 3306x9}
  - {series: 'kerf_pod_used_card_seconds_total{uid="2",model="T4"}', values: _x56 2x9}
  - {series: 'kerf_pod_measured_seconds_total{uid="2",model="T4"}', values: _x56 8x9}
  promql_expr_test:
  - expr: sum by (kind) (sum_over_time(kerf:pod_card_seconds:hourly[3h]))
    eval_time: 2h
    exp_samples:
    - {labels: '{kind="granted"}', value: 4}
    - {labels: '{kind="measured"}', value: 4}
    - {labels: '{kind="used"}', value: 2}
  - expr: sum(max_over_time(kerf:window_timestamp_seconds:hourly{kind="end"}[3h]))
    eval_time: 2h
    exp_samples: [{labels: '{}', value: 3300}]

- name: two replicas of a workload that run for 30 minutes
  interval: 1m
  input_series:
  - {series: 'kerf_workload_shares{workload="w",node="a"}', values: _x60 1x29 stale}
  - {series: 'kerf_workload_shares{workload="w",node="b"}', values: _x60 1x29 stale}
  - {series: 'kerf_workload_memory_peak_bytes{workload="w",node="a"}', values: _x60 5x29 stale}
  - {series: 'kerf_workload_memory_peak_bytes{workload="w",node="b"}', values: _x60 3x10 7x18 stale}
  - {series: 'kerf_workload_memory_refused{workload="w",node="b"}', values: _x60 0x10 1x18 stale}
  promql_expr_test:
  - expr: sum by (kind) (kerf:workload_sizing:hourly)
    eval_time: 2h
    exp_samples:
    - {labels: '{kind="history_seconds"}', value: 1800}
    - {labels: '{kind="memory_peak_bytes"}', value: 7}
    - {labels: '{kind="memory_refused"}', value: 1}
