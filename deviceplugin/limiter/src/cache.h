// A cache is memory that the driver reserves in its own way and keeps after a free: a stream-ordered pool, or a
// device's graph memory. It is charged for what the driver says is reserved, since no neighbour can have that.
#pragma once

#include "share.h"

struct cache {
    struct cache *next;
    // NULL for graph memory.
    CUmemoryPool pool;
    CUdevice device;
    // NULL on a card that was not granted.
    struct share *share;
    uint64_t charged, in_use;
    // It grew past the share, and the driver has yet to give that back.
    bool overdrawn;
    // The pool is destroyed, and lasts only until its allocations are freed.
    bool retired;
};

struct cache *cache_find(CUmemoryPool pool);

// Finds the cache, or makes it. Returns NULL if the host is out of memory.
struct cache *cache_open(CUmemoryPool pool, CUdevice device);

// A call that may make a cache grow by `bytes` or more, and how to take it back.
struct growth {
    uint64_t bytes;
    CUstream stream;
    CUresult (*make)(const struct growth *);
    void (*undo)(const struct growth *);
};

// Makes the call, and undoes it if the cache no longer fits the share. A pool then counts the bytes as in use.
CUresult cache_grow(struct cache *cache, const struct growth *growth);

void cache_return(struct cache *cache, uint64_t bytes);
void cache_retire(struct cache *cache);

// Brings the charges up to date with the driver.
void caches_settle(void);

// Asks the driver to give back what is reserved and unused, and says whether it gave any.
bool caches_trim(const struct share *share);

void caches_after_fork(void);
