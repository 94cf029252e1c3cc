// Package limiter is the node's side of the limiter, the C library that holds a container to its share.
//
// Each container has one folder, which it sees read-only at MountPoint:
//
//	libkerf.so     a hard link to one version of the library
//	ld.so.preload  names the library; also mounted in /etc
//	limits         the container's shares, as text
//	steering       the pace and the unseen memory of each share, written by the node
//	state          what the container's processes hold; the only file that they can write
//
// Nothing in the state is trusted: it is never mapped, locked or waited for, and it has no part in
// steering any other container. deviceplugin/limiter/src/layout.h has the same formats in C.
package limiter
