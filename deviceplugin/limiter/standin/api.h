// The driver functions that test programs use and the limiter does not know, in the form of entries.h.
#pragma once

#include "../src/entries.h"

#define CUDA_OTHERS(X) \
    X(cuDriverGetVersion, , 2020, , (int *)) \
    X(cuCtxCreate, _v2, 3020, , (CUcontext *, unsigned, CUdevice)) \
    X(cuCtxSetCurrent, , 4000, , (CUcontext)) \
    X(cuStreamCreate, , 2000, , (CUstream *, unsigned)) \
    BOTH_SUFFIXED_FORMS(X, cuStreamBeginCapture, _v2, 10010, (CUstream, CUstreamCaptureMode)) \
    BOTH_FORMS(X, cuStreamEndCapture, 10000, 10000, (CUstream, CUgraph *)) \
    X(cuMemPoolSetAttribute, , 11020, , (CUmemoryPool, CUmemPool_attribute, void *)) \
    X(cuModuleLoadData, , 2000, , (CUmodule *, const void *))

#define BOTH_SUFFIXED_FORMS(X, name, suffix, since, parameters) \
    X(name, suffix, since, , parameters) X(name, suffix, since, _ptsz, parameters)

#define CUDA_API(X) CUDA_HOOKS(X) CUDA_CALLS(X) CUDA_OTHERS(X)
