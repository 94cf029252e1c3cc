#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t clock_read(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t clock_now(void) { return clock_read(CLOCK_MONOTONIC); }

// A signal may cut it short, so callers look at the clock again.
static inline void clock_sleep(int64_t duration) {
    nanosleep(&(struct timespec){duration / SECOND, duration % SECOND}, NULL);
}
