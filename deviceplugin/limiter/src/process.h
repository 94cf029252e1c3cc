// Nothing is set up until the program calls CUDA.
#pragma once

#include "driver.h"
#include "seat.h"

CUresult process_join(void);

// Begins every hook. Past it the driver is found, the shares are open and the process has a seat.
#define ENTER() \
    do { \
        if (__builtin_expect(seat < 0, 0)) { \
            CUresult joined = process_join(); \
            if (joined != CUDA_SUCCESS) return joined; \
        } \
    } while (0)
