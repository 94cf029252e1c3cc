// The stand-in for libcuda.so.1, as its programs see it.
//
// A kernel is a number of microseconds. A module's image is a uint64_t: how many bytes it takes on the card.
#pragma once

#include "../src/types.h"
#include "api.h"

typedef struct opaque_module *CUmodule;

#define CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ((CUmemPool_attribute)4)
#define KERNEL(microseconds) ((CUfunction)(uintptr_t)(microseconds))

#define X(name, suffix, since, form, parameters) __attribute__((visibility("default"))) CUresult name##suffix##form parameters;
CUDA_API(X)
#undef X
