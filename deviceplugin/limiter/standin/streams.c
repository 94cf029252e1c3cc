// Streams, events and capture. All of a process's streams on one card feed the same queue.
#include <stdlib.h>

#include "../src/clock.h"
#include "objects.h"

static _Thread_local CUstreamCaptureMode thread_mode;
static struct object *_Atomic open_capture;

struct object *stream_of(CUstream handle) {
    static _Thread_local struct object legacy = {.kind = STREAM}, own = {.kind = STREAM};
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) return OBJECT(handle, STREAM);
    if (!current_context) return NULL;
    struct object *stream = handle == CU_STREAM_PER_THREAD ? &own : &legacy;
    stream->owner = current_context;
    stream->device = current_context->device;
    return stream;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    REQUIRE(current_context, CUDA_ERROR_INVALID_CONTEXT);
    *stream = (CUstream)object_new(STREAM, current_context->device, current_context, 0);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context) {
    const struct object *stream = stream_of(handle);
    REQUIRE(stream, CUDA_ERROR_INVALID_CONTEXT);
    *context = (CUcontext)stream->owner;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    struct object *stream = stream_of(handle);
    REQUIRE(stream && handle && handle != CU_STREAM_LEGACY && !open_capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    open_capture = stream->capture = object_new(GRAPH, NULL, NULL, 0);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    struct object *stream = stream_of(handle);
    REQUIRE(stream && stream->capture, CUDA_ERROR_INVALID_VALUE);
    bool invalidated = stream->capture->graph.invalidated;
    *graph = (CUgraph)stream->capture;
    open_capture = stream->capture = NULL;
    return invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode) {
    return cuStreamBeginCapture_v2(ptsz(stream), mode);
}
CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph) { return cuStreamEndCapture(ptsz(stream), graph); }

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    const struct object *stream = stream_of(handle);
    REQUIRE(stream, CUDA_ERROR_INVALID_CONTEXT);
    *status = stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

bool breaks_capture(void) {
    struct object *capture = open_capture;
    if (!capture || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
    return capture->graph.invalidated = true;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    REQUIRE(current_context, CUDA_ERROR_INVALID_CONTEXT);
    *event = (CUevent)object_new(EVENT, current_context->device, current_context, 0);
    return CUDA_SUCCESS;
}

// A real driver may crash on an event whose context is gone. The stand-in always does.
static struct object *event_of(CUevent handle) {
    struct object *event = OBJECT(handle, EVENT);
    if (!event) abort();
    return event;
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
    struct object *event = event_of(handle), *stream = stream_of(stream_handle);
    REQUIRE(stream && stream->owner == event->owner, CUDA_ERROR_INVALID_HANDLE);
    // No test program records into a capture, so this would be the limiter changing the program's graph.
    if (stream->capture) stream->capture->graph.invalidated = true;
    event->work = device_submit(stream->device, 0);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle) {
    REQUIRE(!breaks_capture(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    struct object *event = event_of(handle);
    return device_finished_at(event->device, event->work) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent from, CUevent to) {
    REQUIRE(!breaks_capture(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    int64_t start = device_finished_at(event_of(from)->device, event_of(from)->work);
    int64_t end = device_finished_at(event_of(to)->device, event_of(to)->work);
    REQUIRE(start && end, CUDA_ERROR_NOT_READY);
    *milliseconds = (float)((double)(end - start) / MILLISECOND);
    return CUDA_SUCCESS;
}

static CUresult synchronize(const struct object *object) {
    REQUIRE(object, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(!breaks_capture(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    device_drain(object->device);
    pools_synchronize();
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) { return synchronize(stream_of(stream)); }
CUresult cuStreamSynchronize_ptsz(CUstream stream) { return synchronize(stream_of(ptsz(stream))); }
CUresult cuEventSynchronize(CUevent event) { return synchronize(event_of(event)); }
CUresult cuCtxSynchronize(void) { return synchronize(current_context); }
CUresult cuCtxSynchronize_v2(CUcontext context) { return synchronize(context ? OBJECT(context, CONTEXT) : current_context); }
