package gpu

import "errors"

// The driver's refusals that callers tell apart.
var (
	ErrMIGOff      = errors.New("MIG mode is off")
	ErrInUse       = errors.New("it is in use")
	ErrPlaceTaken  = errors.New("the place is taken")
	ErrResetNeeded = errors.New("the card must be reset")
)

// MIG cuts cards into instances. It needs root. No call makes more than one change, so a caller can record each.
type MIG interface {
	// EnableMIG turns the mode on. With ErrResetNeeded, it comes on at the card's next reset.
	EnableMIG(uuid string) error
	// Profiles lists the sizes of instance that a card in MIG mode has.
	Profiles(uuid string) ([]Profile, error)
	// Instances lists a card's GPU instances by place, those with no compute instance too.
	Instances(uuid string) ([]Instance, error)
	// CreateInstance makes a GPU instance, and returns its ID. Nothing can run on it before CreateCompute.
	CreateInstance(uuid, profile string, start int) (id int, err error)
	// CreateCompute makes the compute instance that spans a GPU instance.
	CreateCompute(uuid string, id int) error
	// DestroyCompute and DestroyInstance undo those two, in that order.
	DestroyCompute(uuid string, id, computeID int) error
	DestroyInstance(uuid string, id int) error
	// InstanceUtilization returns the part of the time, 0 to 1, in which each of these GPU instances was busy since
	// the last call. It leaves out those that were not measured, which on Ampere is all.
	InstanceUtilization(uuid string, ids []int) map[int]float64
}

// A Profile is a size of GPU instance.
type Profile struct {
	// Name is the driver's, such as 2g.10gb or 1g.5gb+me.
	Name      string
	MemoryMiB int64
	SMs       int
	// Size and Starts are in memory slices.
	Size   int
	Starts []int
	// Most is how many a card can have at once, which may be fewer than it has Starts.
	Most int
}

// An Instance is a GPU instance at one moment. Its ID and its UUID may pass to another once it is destroyed.
type Instance struct {
	ID          int
	Profile     string
	Start, Size int
	// ComputeIDs are those of its compute instances.
	ComputeIDs []int
	// UUID is empty unless one compute instance spans it.
	UUID            string
	MemoryUsedBytes int64
	// Processes have no utilisation, which MIG does not measure by process.
	Processes []Process
}
