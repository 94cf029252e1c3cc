// Included before every file. It asks for the first versions of the functions that glibc 2.34 moved,
// so that a library built today loads on glibc 2.17.
#pragma once

#define _GNU_SOURCE

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#else
#error "the limiter runs on x86-64 and arm64"
#endif

__asm__(".symver dladdr, dladdr@" FIRST_GLIBC);
__asm__(".symver dlerror, dlerror@" FIRST_GLIBC);
__asm__(".symver dlopen, dlopen@" FIRST_GLIBC);
__asm__(".symver dlvsym, dlvsym@" FIRST_GLIBC);
