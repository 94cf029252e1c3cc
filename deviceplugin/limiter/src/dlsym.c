// The only code that runs in a program that does not use CUDA.
//
// Sanitizers and allocators call dlsym before they are ready themselves. So until a name looks like
// NVIDIA's, nothing here allocates, is instrumented, or calls a function that they may have replaced.
#include "dlsym.h"

#include <dlfcn.h>

#include "driver.h"
#include "lookup.h"

#define EARLY __attribute__((no_sanitize("address", "undefined")))

EARLY dlsym_function libc_dlsym(void) {
    static dlsym_function _Atomic found;
    if (!found) found = (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    return found;
}

EARLY __attribute__((noipa)) static dlsym_function answerer(const void *handle, const char *symbol) {
    bool cuda = symbol && symbol[0] == 'c' && symbol[1] == 'u';
    bool nvml = symbol && symbol[0] == 'n' && symbol[1] == 'v';
    return (cuda || nvml) && handle != RTLD_NEXT && lookup_is_hooked(symbol) ? lookup_hooked : libc_dlsym();
}

// glibc starts RTLD_NEXT and RTLD_DEFAULT from the return address, so this must compile to a jump.
EXPORT EARLY __attribute__((optimize("O2"))) void *dlsym(void *handle, const char *symbol) {
    return answerer(handle, symbol)(handle, symbol);
}

// A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
EXPORT const char *__asan_default_options(void);
EARLY const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
