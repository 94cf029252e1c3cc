// Programs that size themselves to the card are shown the share.
#include "budget.h"
#include "cache.h"
#include "numbers.h"
#include "process.h"

CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
    ENTER();
    CUdevice device;
    CUresult result = driver.cuMemGetInfo_v2(available, total);
    if (result != CUDA_SUCCESS || driver.cuCtxGetDevice(&device) != CUDA_SUCCESS) return result;
    caches_settle();
    const struct share *share = share_of_device(device);
    // Under overcommit the card may have less free than the share has.
    uint64_t room = share ? minus(share->limit, budget_used(share)) : 0;
    if (available) *available = MIN(*available, room);
    if (total && share) *total = MIN(*total, share->limit);
    return result;
}

CUresult cuDeviceTotalMem_v2(size_t *total, CUdevice device) {
    ENTER();
    CUresult result = driver.cuDeviceTotalMem_v2(total, device);
    const struct share *share = result == CUDA_SUCCESS ? share_of_device(device) : NULL;
    if (share) *total = MIN(*total, share->limit);
    return result;
}

// A program that only reads NVML takes no seat, and needs no CUDA.
static bool show_share(nvmlDevice_t device, unsigned long long *total, unsigned long long *used, unsigned long long *available) {
    nvmlReturn_t (*get_uuid)(nvmlDevice_t, char *, unsigned) = nvml_symbol("nvmlDeviceGetUUID");
    char uuid[UUID_SIZE];
    if (!get_uuid || get_uuid(device, uuid, sizeof uuid) != NVML_SUCCESS || !shares_open()) return false;
    const struct share *share = share_of_uuid(uuid);
    if (!share) return false;
    uint64_t bytes = budget_used(share);
    *total = MIN(*total, share->limit);
    *used = MIN(bytes, *total);
    *available = MIN(*available, *total - *used);
    return true;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    __typeof__(&nvmlDeviceGetMemoryInfo) original = nvml_symbol("nvmlDeviceGetMemoryInfo");
    nvmlReturn_t result = original ? original(device, memory) : NVML_ERROR_FUNCTION_NOT_FOUND;
    if (result == NVML_SUCCESS) show_share(device, &memory->total, &memory->used, &memory->free);
    return result;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    __typeof__(&nvmlDeviceGetMemoryInfo_v2) original = nvml_symbol("nvmlDeviceGetMemoryInfo_v2");
    nvmlReturn_t result = original ? original(device, memory) : NVML_ERROR_FUNCTION_NOT_FOUND;
    if (result == NVML_SUCCESS && show_share(device, &memory->total, &memory->used, &memory->free)) memory->reserved = 0;
    return result;
}
