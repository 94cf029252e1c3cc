package mig

import "github.com/kerf-sh/kerf/internal/gpu"

// A Result is a refusal, by NVML's number for it.
type Result int //nolint:errname // It is NVML's word.

// The refusals.
//
//nolint:errname // These are NVML's names.
const (
	InvalidArgument       Result = 2
	NotSupported          Result = 3
	NoPermission          Result = 4
	NotFound              Result = 6
	ResetRequired         Result = 16
	InUse                 Result = 19
	InsufficientResources Result = 23
	Unknown               Result = 999
)

func (r Result) Error() string {
	if err := r.Unwrap(); err != nil {
		return err.Error()
	}
	return map[Result]string{InvalidArgument: "Invalid Argument", NoPermission: "Insufficient Permissions", NotFound: "Not Found", Unknown: "Unknown Error"}[r]
}

// Unwrap returns the error by which package gpu knows the refusal, if it has one.
func (r Result) Unwrap() error {
	return map[Result]error{NotSupported: gpu.ErrMIGOff, ResetRequired: gpu.ErrResetNeeded, InUse: gpu.ErrInUse, InsufficientResources: gpu.ErrPlaceTaken}[r]
}
