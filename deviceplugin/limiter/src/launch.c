// Every way to start work on a card.
#include "cache.h"
#include "graphs.h"
#include "meter.h"
#include "pace.h"
#include "process.h"

#define RETURN_PACED(stream, call) \
    do { \
        if (pace_is_full_everywhere()) return call; \
        struct turn turn = turn_begin(stream); \
        CUresult launched = call; \
        turn_end(turn); \
        return launched; \
    } while (0)

CUresult cuLaunchKernel(KERNEL_PARAMETERS, void **extra) {
    ENTER();
    RETURN_PACED(stream, driver.cuLaunchKernel(KERNEL_ARGUMENTS, extra));
}

CUresult cuLaunchKernel_ptsz(KERNEL_PARAMETERS, void **extra) {
    ENTER();
    RETURN_PACED(per_thread(stream), driver.cuLaunchKernel_ptsz(KERNEL_ARGUMENTS, extra));
}

CUresult cuLaunchCooperativeKernel(KERNEL_PARAMETERS) {
    ENTER();
    RETURN_PACED(stream, driver.cuLaunchCooperativeKernel(KERNEL_ARGUMENTS));
}

CUresult cuLaunchCooperativeKernel_ptsz(KERNEL_PARAMETERS) {
    ENTER();
    RETURN_PACED(per_thread(stream), driver.cuLaunchCooperativeKernel_ptsz(KERNEL_ARGUMENTS));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments, void **extra) {
    ENTER();
    RETURN_PACED(config ? config->hStream : NULL, driver.cuLaunchKernelEx(config, kernel, arguments, extra));
}

CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig *config, CUfunction kernel, void **arguments, void **extra) {
    ENTER();
    RETURN_PACED(per_thread(config ? config->hStream : NULL), driver.cuLaunchKernelEx_ptsz(config, kernel, arguments, extra));
}

static CUresult launch_graph(CUgraphExec graph, CUstream stream) { RETURN_PACED(stream, driver.cuGraphLaunch(graph, stream)); }

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
    ENTER();
    if (allocating_graphs == 0) return launch_graph(graph, stream);
    CUresult result = graph_admit(graph, stream);
    if (result == CUDA_SUCCESS) result = launch_graph(graph, stream);
    caches_settle(); // In case the driver took more at launch than at upload.
    return result;
}

CUresult cuGraphLaunch_ptsz(CUgraphExec graph, CUstream stream) { return cuGraphLaunch(graph, per_thread(stream)); }

CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS *launches, unsigned count, unsigned flags) {
    ENTER();
    struct turn turns[MAX_DEVICES];
    unsigned paced = !launches || count > MAX_DEVICES || pace_is_full_everywhere() ? 0 : count;
    for (unsigned i = 0; i < paced; i++) turns[i] = turn_begin(launches[i].hStream);
    CUresult result = driver.cuLaunchCooperativeKernelMultiDevice(launches, count, flags);
    for (unsigned i = 0; i < paced; i++) turn_end(turns[i]);
    return result;
}

CUresult cuLaunch(CUfunction kernel) {
    ENTER();
    RETURN_PACED(NULL, driver.cuLaunch(kernel));
}

CUresult cuLaunchGrid(CUfunction kernel, int width, int height) {
    ENTER();
    RETURN_PACED(NULL, driver.cuLaunchGrid(kernel, width, height));
}

CUresult cuLaunchGridAsync(CUfunction kernel, int width, int height, CUstream stream) {
    ENTER();
    RETURN_PACED(stream, driver.cuLaunchGridAsync(kernel, width, height, stream));
}
