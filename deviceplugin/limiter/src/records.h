// What this process has allocated, by handle. Hold MEMORY_LOCK around any use.
#pragma once

#include "share.h"

enum kind { LINEAR, POOLED, ARRAY, MIPMAP, PHYSICAL, MAPPING, GRAPH };

struct record {
    struct record *next;
    enum kind kind;
    uint64_t key, bytes;
    struct share *share;
    union {
        CUcontext context;       // LINEAR, ARRAY and MIPMAP die with it
        struct cache *cache;     // POOLED
        uint64_t references;     // PHYSICAL: its handles and its mappings
        struct record *physical; // MAPPING, unless the memory is not charged here
    };
    // GRAPH: its largest allocation on each device.
    uint64_t largest[];
};

// Records come from malloc. Adding one cannot fail.
void record_add(struct record *record);
void record_remove(const struct record *record);
struct record *record_find(enum kind kind, uint64_t key);

// Visits every record. The visitor may remove the one that it is given, and no other.
void records_visit(void (*visit)(struct record *record, const void *argument), const void *argument);

void records_after_fork(void);
