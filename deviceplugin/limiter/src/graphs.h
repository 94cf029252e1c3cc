// Graph memory. A graph takes none until it is uploaded or launched, and only the driver knows how much of it
// the graph's allocations can share. So a graph that allocates is uploaded first, and runs only if that fits.
#pragma once

#include <stdatomic.h>

#include "types.h"

// How many executable graphs have allocation nodes. Most programs have none.
extern atomic_uint allocating_graphs;

// Returns CUDA_ERROR_OUT_OF_MEMORY if the graph's memory does not fit the share.
CUresult graph_admit(CUgraphExec graph, CUstream stream);
