package instances

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// A state is the content of one card's file.
type state struct {
	Boot string `json:"boot"`
	// Places never overlap.
	Places   []place   `json:"places,omitempty"`
	Failures []failure `json:"failures,omitempty"`
	// Layout is kept so that a plugin that has just started opens no closed place.
	Layout Layout `json:"layout"`
}

// clone shares the Layout's slices, which are replaced and never changed.
func (s state) clone() state {
	s.Places, s.Failures = slices.Clone(s.Places), slices.Clone(s.Failures)
	return s
}

// A place is one pod's, from its Allocate until its instance has been destroyed.
type place struct {
	api.MIGInstance
	Pod types.UID `json:"pod"`
	// Borrowed marks an instance that someone else made.
	Borrowed bool     `json:"borrowed,omitempty"`
	Made     progress `json:"made,omitempty"`
	// UUID is that of the instance that Kerf made here, once it is known.
	UUID string `json:"uuid,omitempty"`
	// Ended is set once the pod has gone, and Stuck then says why the place is not yet free.
	Ended bool   `json:"ended,omitempty"`
	Stuck string `json:"stuck,omitempty"`
}

// progress is the most that Kerf may have made at a place.
//
// While a GPU instance of Kerf's stands, nobody else can take the place. Just before it is made and just after it
// is destroyed, somebody can. So at those moments Kerf claims only a GPU instance with no compute instance.
type progress string

const (
	nothing progress = ""
	half    progress = "gpuInstance"
	whole   progress = "computeInstance"
)

// owns reports whether Kerf made the instance for this place.
func (p place) owns(instance gpu.Instance) bool {
	switch {
	case p.Made == nothing || p.MIGInstance != placeOf(instance):
		return false
	case len(instance.ComputeIDs) == 0:
		return true
	}
	return p.Made == whole && instance.UUID != "" && (p.UUID == "" || p.UUID == instance.UUID)
}

// A failure is an instance that could not be cut. Its place is closed until a trial succeeds.
type failure struct {
	api.MIGInstance
	Cause string `json:"cause"`
}

func placeOf(instance gpu.Instance) api.MIGInstance {
	return api.MIGInstance{Profile: instance.Profile, Start: instance.Start, Size: instance.Size}
}
