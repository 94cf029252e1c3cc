# The manual's join with dcgm-exporter, whose own pod labels are wrong for shared cards.
tests:
- interval: 1m
  input_series:
  - {series: 'kerf_container_memory_granted_bytes{uuid="GPU-a",pod="train"}', values: 1024}
  - {series: 'kerf_container_memory_granted_bytes{uuid="GPU-b",pod="train"}', values: 1024}
  - {series: 'kerf_container_memory_granted_bytes{uuid="GPU-b",pod="serve"}', values: 2048}
  - {series: 'DCGM_FI_DEV_SM_CLOCK{UUID="GPU-a",pod="serve"}', values: 1410}
  - {series: 'DCGM_FI_DEV_SM_CLOCK{UUID="GPU-b",pod="one"}', values: 900}
  - {series: 'DCGM_FI_DEV_SM_CLOCK{UUID="GPU-b",pod="another"}', values: 900}
  promql_expr_test:
  - expr: |
      kerf_container_memory_granted_bytes * 0
        + on (uuid) group_left
      max by (uuid) (label_replace(DCGM_FI_DEV_SM_CLOCK, "uuid", "$1", "UUID", "(.*)"))
    exp_samples:
    - {labels: '{uuid="GPU-a",pod="train"}', value: 1410}
    - {labels: '{uuid="GPU-b",pod="train"}', value: 900}
    - {labels: '{uuid="GPU-b",pod="serve"}', value: 900}
