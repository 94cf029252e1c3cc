#include "meter.h"

#include <stdlib.h>

#include "batches.h"
#include "driver.h"
#include "locks.h"
#include "pace.h"

// A running kernel may be waiting for the very launch that is being held back, so no wait for one is endless.
#define PATIENCE (2 * SECOND)
// A pause looks up this often, in case the node has lifted the pace.
#define LONGEST_NAP (10 * MILLISECOND)

// One for each context. They are reused and never freed, so a turn's pointer stays good.
static struct meter {
    struct meter *next;
    struct batches batches;
} *meters;

static struct batches *find(CUcontext context) {
    struct meter *meter = meters;
    while (meter && meter->batches.context != context) meter = meter->next;
    return meter ? &meter->batches : NULL;
}

static struct batches *find_or_add(CUcontext context) {
    struct batches *batches = find(context);
    CUdevice device;
    if (batches || context_device(context, &device) != CUDA_SUCCESS) return batches;
    if (!(batches = find(NULL))) {
        struct meter *meter = calloc(1, sizeof *meter);
        if (!meter) return NULL;
        meter->next = meters;
        meters = meter;
        batches = &meter->batches;
    }
    batches_init(batches, context, share_of_device(device));
    return batches;
}

struct wait {
    int64_t began, blocked_since;
    // Set while the wait is a pause, and not the card working through the queue.
    struct share *paused;
};

// Returns how long to sleep before asking again, or 0 once the launch may go.
static int64_t ask(CUcontext context, CUstream stream, struct wait *wait, struct turn *turn) {
    HOLD(METER_LOCK);
    int64_t now = clock_now();
    struct batches *batches = find_or_add(context);
    if (!batches || !batches->share || pace_of(batches->share, now) == FULL_PACE) return 0;

    batches_collect(batches, now);
    int64_t debt = pace_debt(batches->share, now);
    wait->paused = debt > 0 && now - wait->began < MAX_PAUSE ? batches->share : NULL;
    if (wait->paused) return MIN(debt, LONGEST_NAP);

    while (!batches_have_room(batches)) {
        if (!wait->blocked_since) wait->blocked_since = now;
        int64_t blocked = now - wait->blocked_since;
        if (blocked < PATIENCE) return CLAMP(blocked / 4, 200 * MICROSECOND, 2 * MILLISECOND);
        batches_abandon_oldest(batches, now);
    }
    if (batch_join(batches, stream, now, &turn->batch)) turn->batches = batches;
    return 0;
}

struct turn turn_begin(CUstream stream) {
    struct turn turn = {0};
    CUcontext context = NULL;
    if (!stream_executes(stream) || driver.cuStreamGetCtx(stream, &context) != CUDA_SUCCESS || !context) return turn;

    CUstreamCaptureMode mode = capture_relax();
    struct wait wait = {.began = clock_now()};
    for (int64_t nap; (nap = ask(context, stream, &wait, &turn)) > 0;) {
        int64_t before = clock_now();
        clock_sleep(nap);
        if (!wait.paused) continue;
        wait.paused->state->throttled += (uint64_t)(clock_now() - before);
        wait.blocked_since = 0;
    }
    capture_restore(mode);
    return turn;
}

void turn_end(struct turn turn) {
    if (!turn.batches) return;
    HOLD(METER_LOCK);
    batch_extend(turn.batches, turn.batch);
}

void meter_forget(CUcontext context) {
    HOLD(METER_LOCK);
    struct batches *batches = find(context);
    if (batches) batches_init(batches, NULL, NULL);
}

void meters_after_fork(void) { meters = NULL; }
