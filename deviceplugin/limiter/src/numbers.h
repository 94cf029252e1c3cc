// Sizes come from the program and figures from a file that it can write, so arithmetic saturates.
#pragma once

#include <stdint.h>
#include <sys/param.h>

#define CLAMP(value, least, most) MIN(MAX(value, least), most)

static inline uint64_t plus(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }

static inline uint64_t minus(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

static inline uint64_t times(uint64_t a, uint64_t b) { return b && a > UINT64_MAX / b ? UINT64_MAX : a * b; }
