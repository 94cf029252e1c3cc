// Plain, pitched and managed memory. With nowhere to put the result, a call is left for the driver to reject.
#include "charge.h"
#include "numbers.h"
#include "process.h"

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ENTER();
    if (!address) return driver.cuMemAlloc_v2(address, bytes);
    struct record *record;
    CUresult result = charge_context(&record, LINEAR, bytes);
    if (result != CUDA_SUCCESS) return result;
    result = driver.cuMemAlloc_v2(address, bytes);
    return charge_finish(record, result, *address);
}

// Managed memory can move to any card at any time. All of it is charged to the card that is current now.
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    ENTER();
    if (!address) return driver.cuMemAllocManaged(address, bytes, flags);
    struct record *record;
    CUresult result = charge_context(&record, LINEAR, bytes);
    if (result != CUDA_SUCCESS) return result;
    result = driver.cuMemAllocManaged(address, bytes, flags);
    return charge_finish(record, result, *address);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned element) {
    ENTER();
    if (!address || !pitch) return driver.cuMemAllocPitch_v2(address, pitch, width, height, element);
    struct record *record;
    CUresult result = charge_context(&record, LINEAR, times(width, height));
    if (result != CUDA_SUCCESS) return result;
    result = driver.cuMemAllocPitch_v2(address, pitch, width, height, element);
    if (result == CUDA_SUCCESS) {
        // Only the driver knows how much it pads each row.
        uint64_t padding = minus(times(*pitch, height), record->bytes);
        result = charge_bytes(record->share, padding);
        if (result == CUDA_SUCCESS)
            record->bytes += padding;
        else
            driver.cuMemFree_v2(*address);
    }
    return charge_finish(record, result, *address);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER();
    struct record *record = release_begin(LINEAR, address);
    return release_finish(record, driver.cuMemFree_v2(address));
}
