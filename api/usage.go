package api

// UsagePath is where a monitor serves a list of NodeUsage as JSON.
const UsagePath = "/usage"

// MonitorSelector finds the monitor's pods, which serve on the container port named MonitorPortName.
const (
	MonitorSelector = "app.kubernetes.io/name=kerf,app.kubernetes.io/component=monitor"
	MonitorPortName = "metrics"
)

// NodeUsage is what a monitor measured on one node.
type NodeUsage struct {
	Node      string      `json:"node"`
	Simulated bool        `json:"simulated,omitempty"`
	Cards     []CardUsage `json:"cards"`
}

// CardUsage is the real use of one card. Ratios run from 0 to 1.
type CardUsage struct {
	UUID string `json:"uuid"`
	// Error says why the card could not be read; the figures are then zero.
	Error           string  `json:"error,omitempty"`
	MemoryUsedBytes int64   `json:"memoryUsedBytes"`
	Utilization     float64 `json:"utilization"`
	// UnattributedBytes is held by processes that belong to no pod.
	UnattributedBytes int64            `json:"unattributedBytes,omitempty"`
	Containers        []ContainerUsage `json:"containers,omitempty"`
}

// ContainerUsage is one container's use of one card, whether or not it was granted a share of it.
type ContainerUsage struct {
	Namespace       string  `json:"namespace"`
	Pod             string  `json:"pod"`
	Container       string  `json:"container"`
	MemoryUsedBytes int64   `json:"memoryUsedBytes"`
	CoresUsed       float64 `json:"coresUsed"`
	// Unlimited marks a container that uses the card with no limiter active.
	Unlimited bool `json:"unlimited,omitempty"`
}
