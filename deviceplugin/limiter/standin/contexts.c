#include <stdio.h>
#include <string.h>

#include "objects.h"

// What a context takes from the card, unseen by any hook.
#define CONTEXT_BYTES (64 * MIB)

struct device devices[MAX_DEVICES];
int device_count;
_Thread_local struct object *current_context;

static _Thread_local struct object *covered_context;
static struct object *primary[MAX_DEVICES];

CUresult cuInit(unsigned flags) {
    LOCKED;
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    if (device_count == 0) device_count = devices_open(devices, MAX_DEVICES);
    for (int i = 0; i < device_count; i++) REQUIRE(device_join(&devices[i]), CUDA_ERROR_OUT_OF_MEMORY);
    return device_count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

struct device *device_of(CUdevice ordinal) { return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL; }

CUresult cuDeviceGetCount(int *count) {
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice ordinal) {
    REQUIRE(device_of(ordinal), CUDA_ERROR_INVALID_DEVICE);
    const char *text = devices[ordinal].uuid + strlen("GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++, text += 2) {
        if (*text == '-') text++;
        REQUIRE(sscanf(text, "%2hhx", (unsigned char *)&uuid->bytes[i]) == 1, CUDA_ERROR_INVALID_DEVICE);
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice ordinal) {
    REQUIRE(device_of(ordinal), CUDA_ERROR_INVALID_DEVICE);
    struct object *made = object_new(CONTEXT, &devices[ordinal], NULL, CONTEXT_BYTES);
    REQUIRE(made, CUDA_ERROR_OUT_OF_MEMORY);
    *context = (CUcontext)(current_context = made);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
    LOCKED;
    struct object *context = OBJECT(handle, CONTEXT);
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    for (struct object *object = NULL; (object = object_after(object));) {
        if (object->owner == context) object_free(object);
    }
    if (primary[context->device - devices] == context) primary[context->device - devices] = NULL;
    if (current_context == context) current_context = NULL;
    object_free(context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice ordinal) {
    LOCKED;
    REQUIRE(device_of(ordinal), CUDA_ERROR_INVALID_DEVICE);
    if (!primary[ordinal]) primary[ordinal] = object_new(CONTEXT, &devices[ordinal], NULL, CONTEXT_BYTES);
    REQUIRE(primary[ordinal], CUDA_ERROR_OUT_OF_MEMORY);
    primary[ordinal]->references++;
    *context = (CUcontext)primary[ordinal];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice ordinal) {
    LOCKED;
    REQUIRE(device_of(ordinal) && primary[ordinal], CUDA_ERROR_INVALID_CONTEXT);
    return --primary[ordinal]->references > 0 ? CUDA_SUCCESS : cuCtxDestroy_v2((CUcontext)primary[ordinal]);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice ordinal) {
    LOCKED;
    REQUIRE(device_of(ordinal), CUDA_ERROR_INVALID_DEVICE);
    return primary[ordinal] ? cuCtxDestroy_v2((CUcontext)primary[ordinal]) : CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context) { return cuCtxDestroy_v2(context); }
CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) { return cuDevicePrimaryCtxRelease_v2(ordinal); }
CUresult cuDevicePrimaryCtxReset(CUdevice ordinal) { return cuDevicePrimaryCtxReset_v2(ordinal); }

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active) {
    REQUIRE(device_of(ordinal), CUDA_ERROR_INVALID_DEVICE);
    *flags = 0;
    *active = primary[ordinal] != NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current_context = OBJECT(context, CONTEXT);
    return current_context || !context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = (CUcontext)current_context;
    return CUDA_SUCCESS;
}

// The stack is one deep.
CUresult cuCtxPushCurrent_v2(CUcontext context) {
    REQUIRE(OBJECT(context, CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    covered_context = current_context;
    return cuCtxSetCurrent(context);
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    *context = (CUcontext)current_context;
    current_context = covered_context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *ordinal) {
    REQUIRE(current_context, CUDA_ERROR_INVALID_CONTEXT);
    *ordinal = (CUdevice)(current_context->device - devices);
    return CUDA_SUCCESS;
}

// The stand-in makes no green contexts, so no handle of one is valid.
CUresult cuGreenCtxDestroy(CUgreenCtx green) { return CUDA_ERROR_INVALID_CONTEXT; }
CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green) { return CUDA_ERROR_INVALID_CONTEXT; }
