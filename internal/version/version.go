// Package version tells which release a program belongs to.
package version

import "runtime/debug"

// stamped is set by the linker in release builds.
var stamped string

// String returns the stamped version, or else the module's, as `go install` records it.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
