#include "lookup.h"

#include <dlfcn.h>
#include <string.h>

#include "dlsym.h"
#include "driver.h"

static const struct hook {
    const char *symbol;
    void *replacement;
    void *(*original)(const char *symbol);
    // How to ask cuGetProcAddress for it.
    const char *name;
    int since;
    bool per_thread;
} hooks[] = {
#define X(name, suffix, since, form, parameters) \
    {#name #suffix #form, (void *)name##suffix##form, driver_symbol, #name, since, sizeof #form > 1},
    CUDA_HOOKS(X)
#undef X
#define X(symbol, parameters) {#symbol, (void *)symbol, nvml_symbol, "", 0, false},
    NVML_HOOKS(X)
#undef X
};

#define EACH_HOOK(hook) for (const struct hook *hook = hooks; hook < hooks + sizeof hooks / sizeof *hooks; hook++)

static const struct hook *hook_of(const char *symbol) {
    EACH_HOOK(hook) {
        if (strcmp(hook->symbol, symbol) == 0) return hook;
    }
    return NULL;
}

bool lookup_is_hooked(const char *symbol) { return hook_of(symbol) != NULL; }

static void *look_past_limiter(const char *symbol) {
    void *next = libc_dlsym()(RTLD_NEXT, symbol);
    // On glibc 2.17 that search fails without telling dlerror, so a second one fails in its place.
    return next ? next : libc_dlsym()(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), symbol);
}

void *lookup_hooked(void *handle, const char *symbol) {
    const struct hook *hook = hook_of(symbol);
    void *original = hook->original(symbol);
    void *found = libc_dlsym()(handle, symbol);
    // A program that probes for CUDA, or for a newer function, must not find the limiter in its place.
    if (found == hook->replacement && !original) return look_past_limiter(symbol);
    return found && found == original ? hook->replacement : found;
}

static void *driver_answer(const struct hook *hook) {
    void *address = NULL;
    cuuint64_t flags = hook->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    CUresult result = driver.cuGetProcAddress_v2(hook->name, &address, hook->since, flags, NULL);
    if (result != CUDA_SUCCESS) result = driver.cuGetProcAddress(hook->name, &address, hook->since, flags);
    return result == CUDA_SUCCESS ? address : NULL;
}

// Goes by the address that the driver gave and never by the version asked for, so a future function
// with an old name and new parameters passes through. The driver's answers need not be its exports.
static void *replace(const char *name, void *address) {
    EACH_HOOK(hook) {
        if (!hook->since || strcmp(hook->name, name) != 0) continue;
        const void *exported = driver_symbol(hook->symbol);
        if (exported && (address == exported || address == driver_answer(hook))) return hook->replacement;
    }
    return address;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    if (!driver_find()) return CUDA_ERROR_NOT_INITIALIZED;
    CUresult result = driver.cuGetProcAddress(name, function, version, flags);
    if (result == CUDA_SUCCESS && name && function && *function) *function = replace(name, *function);
    return result;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    if (!driver_find()) return CUDA_ERROR_NOT_INITIALIZED;
    CUresult result = driver.cuGetProcAddress_v2(name, function, version, flags, status);
    if (result == CUDA_SUCCESS && name && function && *function) *function = replace(name, *function);
    return result;
}
