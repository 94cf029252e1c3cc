#include "../src/clock.h"
#include "objects.h"

static CUresult launch(CUfunction kernel, CUstream handle) {
    struct object *stream = stream_of(handle);
    REQUIRE(stream, CUDA_ERROR_INVALID_CONTEXT);
    int64_t duration = (int64_t)(uintptr_t)kernel * MICROSECOND;
    if (stream->capture) {
        graph_add(stream->capture, CU_GRAPH_NODE_TYPE_KERNEL, NULL, 0);
        stream->capture->graph.duration += duration;
    } else if (duration > 0) { // An empty kernel stays off the card, so that a benchmark sees the limiter's cost.
        device_submit(stream->device, duration);
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(KERNEL_PARAMETERS, void **extra) { return launch(kernel, stream); }
CUresult cuLaunchKernel_ptsz(KERNEL_PARAMETERS, void **extra) { return launch(kernel, ptsz(stream)); }
CUresult cuLaunchCooperativeKernel(KERNEL_PARAMETERS) { return launch(kernel, stream); }
CUresult cuLaunchCooperativeKernel_ptsz(KERNEL_PARAMETERS) { return launch(kernel, ptsz(stream)); }
CUresult cuLaunch(CUfunction kernel) { return launch(kernel, NULL); }
CUresult cuLaunchGrid(CUfunction kernel, int width, int height) { return launch(kernel, NULL); }
CUresult cuLaunchGridAsync(CUfunction kernel, int width, int height, CUstream stream) { return launch(kernel, stream); }

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments, void **extra) {
    return config ? launch(kernel, config->hStream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig *config, CUfunction kernel, void **arguments, void **extra) {
    return config ? launch(kernel, ptsz(config->hStream)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS *launches, unsigned count, unsigned flags) {
    CUresult result = launches ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count && result == CUDA_SUCCESS; i++) result = launch(launches[i].function, launches[i].hStream);
    return result;
}
