// Holds launches to the container's pace.
#pragma once

#include "types.h"

// A launch on its way into the driver. If it is not being measured, `batches` is NULL.
struct turn {
    struct batches *batches;
    uint64_t batch;
};

// Waits until the container may launch on the stream's card. No lock is held until turn_end.
struct turn turn_begin(CUstream stream);
void turn_end(struct turn turn);

// Drops what was known of a context. Its events have died with it.
void meter_forget(CUcontext context);

void meters_after_fork(void);
