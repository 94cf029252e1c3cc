// The three ways in which a program reaches the driver. Only a build with -DLINKED can take the first.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

struct cuda cuda;

static const struct entry {
    const char *name, *symbol;
    int since;
    void **function, *linked;
} entries[] = {
#ifdef LINKED
#define X(name, suffix, since, form, parameters) \
    {#name, #name #suffix #form, since, (void **)&cuda.name##suffix##form, (void *)name##suffix##form},
#else
#define X(name, suffix, since, form, parameters) {#name, #name #suffix #form, since, (void **)&cuda.name##suffix##form, NULL},
#endif
    CUDA_API(X)
#undef X
};

enum { ENTRIES = sizeof entries / sizeof *entries };

// As the CUDA runtime does: one dlsym, then that function is asked for itself and for all the rest.
static void ask_driver(void *library, int version, bool per_thread) {
    cuuint64_t flags = per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    __typeof__(cuda.cuGetProcAddress) old = dlsym(library, "cuGetProcAddress");
    __typeof__(cuda.cuGetProcAddress_v2) new = version >= 12000 ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (new) new("cuGetProcAddress", (void **)&new, 12000, 0, NULL);
    else old("cuGetProcAddress", (void **)&old, 11030, 0);

    for (const struct entry *entry = entries; entry < entries + ENTRIES; entry++) {
        int since = entry->since;
        if (per_thread && entry + 1 < entries + ENTRIES && strstr(entry[1].symbol, "_ptsz")) since = entry[1].since;
        if (since > version) continue;
        if (new) new(entry->name, entry->function, since, flags, NULL);
        else old(entry->name, entry->function, since, flags);
    }
}

bool route_open(const char *via, bool per_thread) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "cuda-probe: %s\n", dlerror());
        return false;
    }
    if (atoi(via) > 0) {
        ask_driver(library, atoi(via), per_thread);
        return true;
    }
    for (const struct entry *entry = entries; entry < entries + ENTRIES; entry++) {
        *entry->function = strcmp(via, "link") == 0 ? entry->linked : dlsym(library, entry->symbol);
        // A _ptsz form is listed right after its twin.
        if (per_thread && strstr(entry->symbol, "_ptsz")) *entry[-1].function = *entry->function;
    }
    return cuda.cuInit != NULL;
}
