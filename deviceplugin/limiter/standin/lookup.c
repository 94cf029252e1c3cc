// cuGetProcAddress. NVIDIA does not promise that it answers with the exported functions, so with
// STANDIN_CUDA_PRIVATE_ENTRIES set it answers with other addresses that lead to them.
#include <stdlib.h>
#include <string.h>

#include "objects.h"

#ifndef DRIVER_VERSION
#define DRIVER_VERSION 13020
#endif

#ifdef __aarch64__
#define JUMP "b "
#else
#define JUMP "jmp "
#endif

#define X(name, suffix, since, form, parameters) \
    __attribute__((visibility("hidden"))) void private_##name##suffix##form(void); \
    __asm__(".pushsection .text\nprivate_" #name #suffix #form ": " JUMP #name #suffix #form "\n.popsection");
CUDA_API(X)
#undef X

static const struct entry {
    const char *name;
    int since;
    bool per_thread;
    void *exported, *private;
} entries[] = {
#define X(name, suffix, since, form, parameters) \
    {#name, since, sizeof #form > 1, (void *)name##suffix##form, (void *)private_##name##suffix##form},
    CUDA_API(X)
#undef X
    // A name that the limiter hooks, with parameters that it has never heard of.
    {"cuMemAllocManaged", 13020, false, (void *)cuDriverGetVersion, (void *)private_cuDriverGetVersion},
};

CUresult cuDriverGetVersion(int *version) {
    *version = DRIVER_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    REQUIRE(name && function && version <= DRIVER_VERSION, CUDA_ERROR_INVALID_VALUE);
    const struct entry *newest = NULL;
    for (const struct entry *entry = entries; entry < entries + sizeof entries / sizeof *entries; entry++) {
        bool wanted = !entry->per_thread || flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
        if (wanted && entry->since <= version && strcmp(entry->name, name) == 0) newest = entry;
    }
    *function = !newest ? NULL : getenv("STANDIN_CUDA_PRIVATE_ENTRIES") ? newest->private : newest->exported;
    if (status) *status = newest ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    CUresult result = cuGetProcAddress_v2(name, function, version, flags, NULL);
    return result == CUDA_SUCCESS && !*function ? CUDA_ERROR_NOT_FOUND : result;
}
