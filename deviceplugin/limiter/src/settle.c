// The calls in which the driver gives cached memory back. The container's other processes may be waiting for it.
#include "cache.h"
#include "process.h"

static CUresult settled(CUresult result) {
    caches_settle();
    return result;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep) {
    ENTER();
    return settled(driver.cuMemPoolTrimTo(pool, keep));
}

CUresult cuDeviceGraphMemTrim(CUdevice device) {
    ENTER();
    return settled(driver.cuDeviceGraphMemTrim(device));
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER();
    return settled(driver.cuStreamSynchronize(stream));
}

CUresult cuStreamSynchronize_ptsz(CUstream stream) {
    ENTER();
    return settled(driver.cuStreamSynchronize_ptsz(stream));
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER();
    return settled(driver.cuEventSynchronize(event));
}

CUresult cuCtxSynchronize(void) {
    ENTER();
    return settled(driver.cuCtxSynchronize());
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
    ENTER();
    return settled(driver.cuCtxSynchronize_v2(context));
}
