// The container's shares, from the files that lie beside the library. No environment variable has a say.
#pragma once

#include <stdbool.h>

#include "layout.h"
#include "types.h"

enum { UUID_SIZE = 96 };

struct share {
    char uuid[UUID_SIZE];
    uint64_t limit;
    unsigned cores;
    struct state *state;
    const struct steering *steering;
};

extern struct container {
    struct share shares[MAX_CARDS];
    unsigned count;
    struct header *state_header;
    // -1 if the state is unusable, and this process keeps its own.
    int state_file;
} container;

// Reads the files, once. Without its limits it says why, and fails.
bool shares_open(void);

// These return NULL for a card that was not granted.
struct share *share_of_uuid(const char *uuid);
struct share *share_of_device(CUdevice device);

void complain(const char *subject, const char *problem);
