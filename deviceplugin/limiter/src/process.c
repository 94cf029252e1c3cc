#include "process.h"

#include "cache.h"
#include "locks.h"
#include "meter.h"
#include "records.h"
#include "share.h"

// The child owns none of its parent's memory. It takes a seat of its own if it ever calls CUDA.
static void after_fork(void) {
    seat = -1;
    locks_after_fork();
    records_after_fork();
    caches_after_fork();
    meters_after_fork();
}

CUresult process_join(void) {
    static atomic_bool watching_forks;
    if (!atomic_exchange(&watching_forks, true)) pthread_atfork(NULL, NULL, after_fork);
    if (!driver_find()) return CUDA_ERROR_NOT_INITIALIZED;
    if (!shares_open()) return CUDA_ERROR_NOT_PERMITTED;
    if (seat_take()) return CUDA_SUCCESS;
    complain("CUDA is refused", "the state cannot be locked, or 1024 processes of this container are using it");
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuInit(unsigned flags) {
    ENTER();
    return driver.cuInit(flags);
}
