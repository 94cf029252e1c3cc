// The two files that are shared between processes. internal/limiter/layout.go has the same formats in Go.
// Each is a header, then one block for each line of the limits. Times are CLOCK_MONOTONIC, in nanoseconds.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    LAYOUT_VERSION = 1,
    MAX_CARDS = 64,
    MAX_SEATS = 1024,
    TIMELINE_WORDS = 1024,
    PEAK_BITS = 48,
    FULL_PACE = 1000000,
};

#define STATE_MAGIC "KERFSTAT"
#define STEERING_MAGIC "KERFSTER"

struct header {
    char magic[8];
    uint32_t version, cards;
    // In the state: no seat from this one on has ever been taken.
    _Atomic uint32_t seats_taken;
    char unused[44];
};

// One process's memory on one card.
struct claim {
    _Atomic uint64_t held;
    // Asked for, and not yet known to fit.
    _Atomic uint64_t wanted;
};

struct state {
    _Atomic uint64_t throttled, refused;
    // The most bytes held before any release, under the low bits of the steering round.
    _Atomic uint64_t peak;
    // Launches wait until then.
    _Atomic int64_t paid_until;
    uint64_t unused[4];
    struct claim claims[MAX_SEATS];
    _Atomic uint64_t timeline[TIMELINE_WORDS];
};

struct steering {
    // The pace holds until then.
    _Atomic int64_t expires;
    // For how many millionths of the time the container may have work on the card.
    _Atomic uint64_t pace;
    // Bytes that the node measured and the hooks did not count.
    _Atomic uint64_t unseen;
    _Atomic uint64_t round;
};

_Static_assert(sizeof(struct header) == 64 && sizeof(struct state) == 24640 && sizeof(struct steering) == 32,
               "a new layout needs a new version");
