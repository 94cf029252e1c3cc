# A plain Prometheus rule file. The chart wraps it in a PrometheusRule.
groups:
- name: kerf
  rules:
  - alert: KerfCardUnhealthy
    expr: max by (node, card, uuid) (kerf_card_healthy) == 0
    for: 2m
    labels: {severity: warning}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcardunhealthy
      summary: A card is faulty and takes no new pods.
      description: Card {{ $labels.card }} of node {{ $labels.node }} is faulty. `kubectl describe node {{ $labels.node }}` shows the cause.

  - alert: KerfCardUnreadable
    expr: max by (node, card, uuid) (kerf_card_readable) == 0 unless on (node, uuid) kerf_card_healthy == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcardunreadable
      summary: The monitor cannot read a card that is held to be healthy.
      description: The use of card {{ $labels.card }} of node {{ $labels.node }} is unknown. The log of that node's monitor has the cause.

  - alert: KerfContainerOverGrant
    expr: max by (node, card, namespace, pod, container) (kerf_container_over_grant) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcontainerovergrant
      summary: A container holds GPU memory that it was not granted.
      description: >-
        Container {{ $labels.container }} of pod {{ $labels.namespace }}/{{ $labels.pod }} is over its grant
        on card {{ $labels.card }} of node {{ $labels.node }}. Its neighbours may run out of memory.

  # Alone on its card, a container with no limiter harms nobody. One that the driver holds cannot take a neighbour's memory.
  - alert: KerfContainerUnlimited
    expr: >-
      max by (node, card, namespace, pod, container) (kerf_container_unlimited == 1 and on (node, uuid) kerf_card_tenants > 1)
      unless on (node, card, namespace, pod, container) kerf_container_enforcement{enforcement="driver"}
    for: 10m
    labels: {severity: info}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcontainerunlimited
      summary: A container uses a shared card with no limiter active.
      description: >-
        Nothing holds container {{ $labels.container }} of pod {{ $labels.namespace }}/{{ $labels.pod }} to its share
        of card {{ $labels.card }} of node {{ $labels.node }}.

  # These two are by node, since the cause is the node's and holds for all its containers.
  - alert: KerfCardMissing
    expr: max by (node) (kerf_container_card_missing) == 1
    labels: {severity: critical}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcardmissing
      summary: Containers start without the cards that they were granted.
      description: Cards do not reach containers on node {{ $labels.node }}. `kerf doctor` names the containers and the cause.

  - alert: KerfLimiterNotLoaded
    expr: max by (node) (kerf_container_limiter_failed) == 1
    labels: {severity: warning}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerflimiternotloaded
      summary: Containers cannot load the limiter.
      description: Containers on node {{ $labels.node }} run without the limiter. `kerf doctor` names them and the cause.

  - alert: KerfGangStarving
    expr: max(kerf_scheduler_oldest_gang_wait_seconds) > 3600
    for: 1m
    labels: {severity: warning}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfgangstarving
      summary: A gang has waited for over an hour.
      description: A gang has been below its minimum for {{ $value | humanizeDuration }}. `kerf why GROUP` says what stands in its way.

  - alert: KerfQuotaNotCovered
    expr: max by (queue) (kerf_queue_quota_not_covered) == 1
    for: 1h
    labels: {severity: info}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfquotanotcovered
      summary: A queue is promised cards that the cluster does not have.
      description: The quota of queue {{ $labels.queue }} cannot be kept. `kubectl get queues.kerf.sh` says why.

  - alert: KerfSchedulerHasNoLeader
    expr: absent(kerf_scheduler_leader == 1)
    for: 3m
    labels: {severity: critical}
    annotations:
      runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfschedulerhasnoleader
      summary: No Kerf scheduler is placing pods.
      description: No replica of kerf-scheduler reports that it leads. Running pods carry on, and new ones stay Pending.
