// Package observability tests what an operator sees: the real monitor on a real API server, the chart's
// dashboards in a real Prometheus, and the alerts in promtool. Only the driver and the cgroup files are stand-ins.
package observability
