# Cases for `promtool test rules`. Series have one sample a minute.
rule_files: [../../../charts/kerf/rules/alerts.yaml]
tests:
- name: a card that stays faulty alerts once, and one that blinks does not
  interval: 1m
  input_series:
  - {series: 'kerf_card_healthy{node="n1",card="0",uuid="a"}', values: 1 0x20}
  - {series: 'kerf_card_readable{node="n1",card="0",uuid="a"}', values: 1 0x20}
  - {series: 'kerf_card_healthy{node="n1",card="1",uuid="b"}', values: 1 1 0 0 1x17}
  - {series: 'kerf_card_readable{node="n1",card="1",uuid="b"}', values: 1 0x20}
  alert_rule_test:
  - {eval_time: 2m, alertname: KerfCardUnhealthy}
  - eval_time: 3m
    alertname: KerfCardUnhealthy
    exp_alerts:
    - exp_labels: {severity: warning, node: n1, card: "0", uuid: a}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcardunhealthy
        summary: A card is faulty and takes no new pods.
        description: Card 0 of node n1 is faulty. `kubectl describe node n1` shows the cause.
  - {eval_time: 10m, alertname: KerfCardUnreadable}
  - eval_time: 15m
    alertname: KerfCardUnreadable
    exp_alerts:
    - exp_labels: {severity: warning, node: n1, card: "1", uuid: b}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcardunreadable
        summary: The monitor cannot read a card that is held to be healthy.
        description: The use of card 1 of node n1 is unknown. The log of that node's monitor has the cause.

- name: a container that stays over its grant alerts, and a brief excess does not
  interval: 1m
  input_series:
  - {series: 'kerf_container_over_grant{node="n1",card="0",namespace="ml",pod="greedy",container="main"}', values: 1x10}
  - {series: 'kerf_container_over_grant{node="n1",card="0",namespace="ml",pod="brief",container="main"}', values: 0 0 0 1 1 1 1 0x3}
  alert_rule_test:
  - {eval_time: 4m, alertname: KerfContainerOverGrant}
  - eval_time: 6m
    alertname: KerfContainerOverGrant
    exp_alerts:
    - exp_labels: {severity: warning, node: n1, card: "0", namespace: ml, pod: greedy, container: main}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcontainerovergrant
        summary: A container holds GPU memory that it was not granted.
        description: Container main of pod ml/greedy is over its grant on card 0 of node n1. Its neighbours may run out of memory.

- name: a container with no limiter alerts only on a shared card, and not if the driver holds it
  interval: 1m
  input_series:
  - {series: 'kerf_container_unlimited{node="n1",card="0",uuid="a",namespace="ml",pod="loose",container="main"}', values: 1x12}
  - {series: 'kerf_container_unlimited{node="n1",card="0",uuid="a",namespace="ml",pod="held",container="main"}', values: 0x12}
  - {series: 'kerf_container_enforcement{node="n1",card="0",uuid="a",namespace="ml",pod="loose",container="main",enforcement="none"}', values: 1x12}
  - {series: 'kerf_container_unlimited{node="n1",card="0",uuid="a",namespace="ml",pod="static",container="main"}', values: 1x12}
  - {series: 'kerf_container_enforcement{node="n1",card="0",uuid="a",namespace="ml",pod="static",container="main",enforcement="driver"}', values: 1x12}
  - {series: 'kerf_card_tenants{node="n1",card="0",uuid="a"}', values: 2x12}
  - {series: 'kerf_container_unlimited{node="n1",card="1",uuid="b",namespace="ml",pod="alone",container="main"}', values: 1x12}
  - {series: 'kerf_card_tenants{node="n1",card="1",uuid="b"}', values: 1x12}
  alert_rule_test:
  - eval_time: 11m
    alertname: KerfContainerUnlimited
    exp_alerts:
    - exp_labels: {severity: info, node: n1, card: "0", namespace: ml, pod: loose, container: main}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcontainerunlimited
        summary: A container uses a shared card with no limiter active.
        description: Nothing holds container main of pod ml/loose to its share of card 0 of node n1.

- name: containers that lack their card or the limiter alert once for their node
  interval: 1m
  input_series:
  - {series: 'kerf_container_card_missing{node="n1",pod="a"}', values: 0 1 1 0}
  - {series: 'kerf_container_card_missing{node="n1",pod="b"}', values: 0 1 0 0}
  - {series: 'kerf_container_card_missing{node="n2",pod="c"}', values: 0x3}
  - {series: 'kerf_container_limiter_failed{node="n1",pod="a"}', values: 0x3}
  - {series: 'kerf_container_limiter_failed{node="n2",pod="c"}', values: 0 1 1 0}
  alert_rule_test:
  - eval_time: 1m
    alertname: KerfCardMissing
    exp_alerts:
    - exp_labels: {severity: critical, node: n1}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfcardmissing
        summary: Containers start without the cards that they were granted.
        description: Cards do not reach containers on node n1. `kerf doctor` names the containers and the cause.
  - eval_time: 1m
    alertname: KerfLimiterNotLoaded
    exp_alerts:
    - exp_labels: {severity: warning, node: n2}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerflimiternotloaded
        summary: Containers cannot load the limiter.
        description: Containers on node n2 run without the limiter. `kerf doctor` names them and the cause.
  - {eval_time: 3m, alertname: KerfCardMissing}
  - {eval_time: 3m, alertname: KerfLimiterNotLoaded}

- name: a gang starves after an hour, until it is placed
  interval: 1m
  input_series:
  - {series: kerf_scheduler_oldest_gang_wait_seconds, values: 0+60x70 0x5}
  alert_rule_test:
  - {eval_time: 60m, alertname: KerfGangStarving}
  - eval_time: 65m
    alertname: KerfGangStarving
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfgangstarving
        summary: A gang has waited for over an hour.
        description: A gang has been below its minimum for 1h 5m 0s. `kerf why GROUP` says what stands in its way.
  - {eval_time: 72m, alertname: KerfGangStarving}

- name: a quota that stays above what the cluster has
  interval: 1m
  input_series:
  - {series: 'kerf_queue_quota_not_covered{queue="vision"}', values: 1x70 stale}
  alert_rule_test:
  - {eval_time: 59m, alertname: KerfQuotaNotCovered}
  - eval_time: 65m
    alertname: KerfQuotaNotCovered
    exp_alerts:
    - exp_labels: {severity: info, queue: vision}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfquotanotcovered
        summary: A queue is promised cards that the cluster does not have.
        description: The quota of queue vision cannot be kept. `kubectl get queues.kerf.sh` says why.
  - {eval_time: 72m, alertname: KerfQuotaNotCovered}

- name: a change of leader is quiet, while standbys alone or no replica at all alert
  interval: 1m
  input_series:
  - {series: 'kerf_scheduler_leader{pod="a"}', values: 1 1 stale}
  - {series: 'kerf_scheduler_leader{pod="b"}', values: 0 0 0 1x6 0x9 stale}
  alert_rule_test:
  - {eval_time: 2m, alertname: KerfSchedulerHasNoLeader}
  - {eval_time: 8m, alertname: KerfSchedulerHasNoLeader}
  - eval_time: 15m
    alertname: KerfSchedulerHasNoLeader
    exp_alerts: &leaderless
    - exp_labels: {severity: critical}
      exp_annotations:
        runbook_url: https://github.com/kerf-sh/kerf/blob/main/docs/how-to/alerts.md#kerfschedulerhasnoleader
        summary: No Kerf scheduler is placing pods.
        description: No replica of kerf-scheduler reports that it leads. Running pods carry on, and new ones stay Pending.
  - {eval_time: 30m, alertname: KerfSchedulerHasNoLeader, exp_alerts: *leaderless}
