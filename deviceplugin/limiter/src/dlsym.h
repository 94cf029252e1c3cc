#pragma once

typedef void *(*dlsym_function)(void *handle, const char *symbol);

// The C library's dlsym, which the limiter's own hides.
dlsym_function libc_dlsym(void);
