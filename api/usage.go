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
	// UtilizationUnknown marks a card that does not measure it, as many in MIG mode do not.
	UtilizationUnknown bool `json:"utilizationUnknown,omitempty"`
	// TemperatureCelsius and PowerWatts are 0 on a card that does not measure them.
	TemperatureCelsius float64 `json:"temperatureCelsius,omitempty"`
	PowerWatts         float64 `json:"powerWatts,omitempty"`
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
	// CoresUnknown is set where CoresUsed is not measured.
	CoresUnknown bool `json:"coresUnknown,omitempty"`
	// UnusedSeconds is how long its pod has been measured to use none of its cards.
	UnusedSeconds int64 `json:"unusedSeconds,omitempty"`
	// Unlimited marks a container that uses the card with no limiter active.
	Unlimited bool `json:"unlimited,omitempty"`
	// Ungranted marks a container that uses the card with no share of it.
	Ungranted bool `json:"ungranted,omitempty"`
	// OverGrant marks a container that holds more of the card's memory than it was granted.
	OverGrant bool `json:"overGrant,omitempty"`
	// Enforcement is empty while the container does not run, or has yet to show whether it loads the limiter.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// CardFault says why the container started without a card, and LimiterFault why it could not load the limiter.
	CardFault    string `json:"cardFault,omitempty"`
	LimiterFault string `json:"limiterFault,omitempty"`
	// ThrottledSeconds and AllocationsRefused are the limiter's running totals.
	ThrottledSeconds   float64 `json:"throttledSeconds,omitempty"`
	AllocationsRefused uint64  `json:"allocationsRefused,omitempty"`
}

// An Enforcement names what holds a container to its share of a card. The driver holds only memory.
type Enforcement string

// The enforcements.
const (
	EnforcementNone    Enforcement = "none"
	EnforcementLimiter Enforcement = "limiter"
	EnforcementDriver  Enforcement = "driver"
	EnforcementBoth    Enforcement = "both"
	EnforcementMIG     Enforcement = "mig"
)

// The reasons of the Events that the device plugin raises on a pod, for a CardFault and a LimiterFault.
const (
	ReasonCardMissing      = "CardMissing"
	ReasonLimiterNotLoaded = "LimiterNotLoaded"
)
