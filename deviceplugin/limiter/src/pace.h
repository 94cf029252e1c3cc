// The container's account of time on one card. Having had work there for a time t, at a pace p,
// it launches nothing more until t/p has passed.
#pragma once

#include "clock.h"
#include "numbers.h"
#include "share.h"

// No debt is larger, and no launch pauses for longer.
#define MAX_PAUSE (10 * SECOND)

// The pace in millionths. With no word from the node it is the share's own cores.
static inline uint64_t pace_of(const struct share *share, int64_t now) {
    uint64_t pace = share->steering->pace;
    // A lease that ends far ahead was written before a reboot.
    bool steered = (uint64_t)share->steering->expires - (uint64_t)now < 60 * SECOND;
    if (!steered && share->cores > 0) return share->cores * (FULL_PACE / 100);
    return pace == 0 ? FULL_PACE : MIN(pace, FULL_PACE);
}

// All that a launch costs while nothing is held back.
static inline bool pace_is_full_everywhere(void) {
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    for (unsigned card = 0; card < container.count; card++) {
        if (pace_of(&container.shares[card], now) < FULL_PACE) return false;
    }
    return true;
}

// Charges a stretch in which this process had work on the card. Time that another stream or process
// of the container has already paid for is free.
void pace_charge(struct share *share, int64_t start, int64_t end);

// How long launches must still wait.
int64_t pace_debt(struct share *share, int64_t now);
