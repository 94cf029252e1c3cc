// Virtual memory. The driver frees physical memory when its last handle and its last mapping are both gone.
// Address ranges, host memory and imported handles cost nothing: the process that exported one pays for it.
#include <stdlib.h>

#include "budget.h"
#include "charge.h"
#include "locks.h"
#include "process.h"

static void dereference(struct record *physical) {
    if (!physical || --physical->references > 0) return;
    record_remove(physical);
    budget_give(physical->share, physical->bytes);
    free(physical);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *properties,
                     unsigned long long flags) {
    ENTER();
    if (!handle || !properties) return driver.cuMemCreate(handle, bytes, properties, flags);
    struct record *physical = NULL;
    if (properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
        CUresult charged = charge_device(&physical, PHYSICAL, bytes, properties->location.id);
        if (charged != CUDA_SUCCESS) return charged;
        physical->references = 1;
    }
    CUresult result = driver.cuMemCreate(handle, bytes, properties, flags);

    HOLD(MEMORY_LOCK);
    // The number may have been that of memory which now lives on through its mappings alone.
    const struct record *former = result == CUDA_SUCCESS ? record_find(PHYSICAL, *handle) : NULL;
    if (former) record_remove(former);
    return physical ? charge_finish(physical, result, *handle) : result;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    ENTER();
    HOLD(MEMORY_LOCK);
    CUresult result = driver.cuMemRelease(handle);
    if (result == CUDA_SUCCESS) dereference(record_find(PHYSICAL, handle));
    return result;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
    ENTER();
    HOLD(MEMORY_LOCK);
    CUresult result = driver.cuMemRetainAllocationHandle(handle, address);
    struct record *physical = result == CUDA_SUCCESS ? record_find(PHYSICAL, *handle) : NULL;
    if (physical) physical->references++;
    return result;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    ENTER();
    struct record *mapping = malloc(sizeof *mapping);
    if (!mapping) return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = driver.cuMemMap(address, bytes, offset, handle, flags);
    if (result != CUDA_SUCCESS) {
        free(mapping);
        return result;
    }
    HOLD(MEMORY_LOCK);
    *mapping = (struct record){.kind = MAPPING, .key = address, .bytes = bytes, .physical = record_find(PHYSICAL, handle)};
    if (mapping->physical) mapping->physical->references++;
    record_add(mapping);
    return result;
}

// One call may undo several mappings that lie end to end.
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
    ENTER();
    CUresult result = driver.cuMemUnmap(address, bytes);
    if (result != CUDA_SUCCESS) return result;
    HOLD(MEMORY_LOCK);
    struct record *mapping;
    for (uint64_t done = 0; done < bytes && (mapping = record_find(MAPPING, address + done));) {
        done += mapping->bytes;
        record_remove(mapping);
        dereference(mapping->physical);
        free(mapping);
    }
    return result;
}
