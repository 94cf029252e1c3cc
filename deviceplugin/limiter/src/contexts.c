// A context takes its memory and its events with it.
#include "cache.h"
#include "charge.h"
#include "meter.h"
#include "process.h"

static _Atomic CUcontext primary[MAX_DEVICES];

static CUresult ended(CUresult result, CUcontext context) {
    if (result != CUDA_SUCCESS || !context) return result;
    release_context(context);
    meter_forget(context);
    caches_settle();
    return result;
}

static CUcontext primary_of(CUdevice device) { return device >= 0 && device < MAX_DEVICES ? primary[device] : NULL; }

// Only the last release ends a primary context.
static CUresult released(CUresult result, CUdevice device) {
    unsigned flags;
    int active = 1;
    driver.cuDevicePrimaryCtxGetState(device, &flags, &active);
    return active ? result : ended(result, primary_of(device));
}

CUresult cuCtxDestroy(CUcontext context) {
    ENTER();
    return ended(driver.cuCtxDestroy(context), context);
}

CUresult cuCtxDestroy_v2(CUcontext context) {
    ENTER();
    return ended(driver.cuCtxDestroy_v2(context), context);
}

// Its memory belongs to the primary context, and outlives it.
CUresult cuGreenCtxDestroy(CUgreenCtx green) {
    ENTER();
    CUcontext context;
    if (driver.cuCtxFromGreenCtx(&context, green) == CUDA_SUCCESS) meter_forget(context);
    return driver.cuGreenCtxDestroy(green);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER();
    CUresult result = driver.cuDevicePrimaryCtxRetain(context, device);
    if (result == CUDA_SUCCESS && device >= 0 && device < MAX_DEVICES) primary[device] = *context;
    return result;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER();
    return released(driver.cuDevicePrimaryCtxRelease(device), device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    ENTER();
    return released(driver.cuDevicePrimaryCtxRelease_v2(device), device);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    ENTER();
    return ended(driver.cuDevicePrimaryCtxReset(device), primary_of(device));
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    ENTER();
    return ended(driver.cuDevicePrimaryCtxReset_v2(device), primary_of(device));
}
