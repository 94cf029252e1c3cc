// Hands out hooks to programs that ask for driver functions by name.
#pragma once

#include <stdbool.h>

bool lookup_is_hooked(const char *symbol);

// dlsym, for a symbol that is hooked.
void *lookup_hooked(void *handle, const char *symbol);
