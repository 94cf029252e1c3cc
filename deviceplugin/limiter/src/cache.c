#include "cache.h"

#include <stdlib.h>

#include "budget.h"
#include "charge.h"
#include "driver.h"
#include "locks.h"
#include "numbers.h"

static struct cache *_Atomic caches;

struct cache *cache_find(CUmemoryPool pool) {
    HOLD(MEMORY_LOCK);
    struct cache *cache = pool ? caches : NULL;
    while (cache && (cache->pool != pool || cache->retired)) cache = cache->next;
    return cache;
}

struct cache *cache_open(CUmemoryPool pool, CUdevice device) {
    HOLD(MEMORY_LOCK);
    struct cache *cache = caches;
    while (cache && (cache->pool != pool || cache->device != device || cache->retired)) cache = cache->next;
    if (!cache && (cache = malloc(sizeof *cache))) {
        *cache = (struct cache){.next = caches, .pool = pool, .device = device, .share = share_of_device(device)};
        caches = cache;
    }
    return cache;
}

static void set_charge(struct cache *cache, uint64_t bytes) {
    if (bytes > cache->charged) budget_force(cache->share, bytes - cache->charged);
    if (bytes < cache->charged) budget_give(cache->share, cache->charged - bytes);
    cache->charged = bytes;
}

static void settle(struct cache *cache) {
    if (cache->retired || !cache->share) return;
    cuuint64_t reserved;
    CUresult result = cache->pool
                          ? driver.cuMemPoolGetAttribute(cache->pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved)
                          : driver.cuDeviceGetGraphMemAttribute(cache->device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reserved);
    // Drivers before CUDA 11.3 do not tell.
    set_charge(cache, result == CUDA_SUCCESS ? reserved : cache->in_use);
}

static bool trim_except(const struct share *share, const struct cache *spared) {
    if (!caches) return false;
    HOLD(MEMORY_LOCK);
    CUstreamCaptureMode mode = capture_relax();
    bool shrank = false;
    for (struct cache *cache = caches; cache; cache = cache->next) {
        if (cache->share != share || cache->retired || cache == spared) continue;
        if (cache->pool)
            driver.cuMemPoolTrimTo(cache->pool, 0);
        else
            driver.cuDeviceGraphMemTrim(cache->device);
        uint64_t before = cache->charged;
        settle(cache);
        shrank |= cache->charged < before;
    }
    capture_restore(mode);
    return shrank;
}

bool caches_trim(const struct share *share) { return trim_except(share, NULL); }

void caches_settle(void) {
    if (!caches) return;
    HOLD(MEMORY_LOCK);
    CUstreamCaptureMode mode = capture_relax();
    for (struct cache *cache = caches; cache; cache = cache->next) settle(cache);
    capture_restore(mode);
}

static bool within(const struct share *share) { return budget_used(share) <= share->limit; }

// Charges what the cache must at least grow by. Trimming may take its own spare memory, hence the second look.
static bool take_shortfall(struct cache *cache, uint64_t bytes) {
    for (int look = 0; look < 2; look++) {
        uint64_t shortfall = minus(bytes, minus(cache->charged, cache->in_use));
        if (budget_take(cache->share, shortfall)) {
            cache->charged += shortfall;
            return true;
        }
        if (!caches_trim(cache->share)) break;
    }
    return false;
}

enum attempt { MADE, NO_ROOM, UNDONE };

static enum attempt attempt(struct cache *cache, const struct growth *growth, CUresult *result) {
    HOLD(MEMORY_LOCK);
    if (!take_shortfall(cache, growth->bytes)) return NO_ROOM;
    uint64_t foreseen = cache->charged;
    *result = growth->make(growth);
    uint64_t used = cache->pool && *result == CUDA_SUCCESS ? growth->bytes : 0;
    cache->in_use += used;
    CUstreamCaptureMode mode = capture_relax();
    settle(cache);
    capture_restore(mode);
    if (*result != CUDA_SUCCESS || (cache->charged <= foreseen && !cache->overdrawn)) return MADE;

    // An uploaded graph is not yet running, so a trim would take the very memory that is being judged.
    const struct cache *spared = cache->pool ? NULL : cache;
    cache->overdrawn = !within(cache->share) && !(trim_except(cache->share, spared) && within(cache->share));
    if (!cache->overdrawn) return MADE;
    if (growth->undo) growth->undo(growth);
    cache->in_use -= used;
    return UNDONE;
}

CUresult cache_grow(struct cache *cache, const struct growth *growth) {
    if (!cache->share) return refuse(NULL);
    for (int round = 0; round < 2; round++) {
        CUresult result = CUDA_SUCCESS;
        enum attempt outcome = attempt(cache, growth, &result);
        if (outcome == MADE) return result;
        if (outcome == NO_ROOM) break;
        // The driver saw a card with room to spare, and grew where it could have waited for a free to complete.
        CUstreamCaptureMode mode = capture_relax();
        driver.cuStreamSynchronize(growth->stream);
        capture_restore(mode);
        caches_trim(cache->share);
    }
    return refuse(cache->share);
}

static void shrink_retired(struct cache *cache) {
    set_charge(cache, MIN(cache->charged, cache->in_use));
    if (cache->in_use > 0) return;
    if (caches == cache) caches = cache->next;
    for (struct cache *before = caches; before; before = before->next) {
        if (before->next == cache) before->next = cache->next;
    }
    free(cache);
}

void cache_return(struct cache *cache, uint64_t bytes) {
    HOLD(MEMORY_LOCK);
    cache->in_use -= bytes;
    if (cache->retired) shrink_retired(cache);
}

void cache_retire(struct cache *cache) {
    HOLD(MEMORY_LOCK);
    cache->retired = true;
    shrink_retired(cache);
}

void caches_after_fork(void) { caches = NULL; }
