#include "batches.h"

#include "driver.h"
#include "pace.h"

// How much work may be queued on the card.
#define HORIZON (10 * MILLISECOND)
// A longer gap between launches ends a batch, so that time spent on the CPU is not charged.
#define MAX_GAP (100 * MICROSECOND)
// The driver gives times as floats, which grow coarse over longer spans.
#define ANCHOR_LIFE (2 * SECOND)

// Two keep the card fed while the host waits for the first.
enum { MIN_WINDOW = 2, MAX_WINDOW = 512 };

void batches_init(struct batches *batches, CUcontext context, struct share *share) {
    // Numbers go on from where they were, so a launch that outlives its context matches no new batch.
    uint64_t next = batches->next;
    *batches = (struct batches){.context = context, .share = share, .oldest = next, .next = next, .window = MIN_WINDOW};
}

static struct batch *batch_at(struct batches *batches, uint64_t number) { return &batches->ring[number % MAX_BATCHES]; }

static bool is_open(struct batches *batches, uint64_t number, int64_t now) {
    return number + 1 == batches->next && number >= batches->oldest && now - batches->last_launch < MAX_GAP &&
           batch_at(batches, number)->launches < batches->window / 2;
}

static bool time_between(CUevent from, CUevent to, int64_t *duration) {
    float milliseconds;
    if (driver.cuEventElapsedTime(&milliseconds, from, to) != CUDA_SUCCESS) return false;
    *duration = (int64_t)((double)milliseconds * MILLISECOND);
    return true;
}

static void charge(struct batches *batches, struct batch *batch, int64_t now) {
    int64_t duration, since_anchor, start = batch->opened;
    if (!time_between(batch->start, batch->end, &duration)) return;
    // It began no sooner than it was opened, and later if it queued behind other work.
    if (batches->anchor && start - batches->anchor_time < ANCHOR_LIFE &&
        time_between(batches->anchor, batch->start, &since_anchor))
        start = MAX(start, batches->anchor_time + since_anchor);
    start = MIN(start, now - duration);
    pace_charge(batches->share, start, start + duration);

    CUevent spare = batches->anchor;
    batches->anchor = batch->start;
    batches->anchor_time = start;
    batch->start = spare;

    int64_t fitting = MIN(HORIZON * batch->launches / MAX(duration, 1), 2 * batches->window);
    batches->window = (unsigned)CLAMP(fitting, MIN_WINDOW, MAX_WINDOW);
}

static void drop_oldest(struct batches *batches) { batches->unfinished -= batch_at(batches, batches->oldest++)->launches; }

void batches_collect(struct batches *batches, int64_t now) {
    while (batches->oldest < batches->next && !is_open(batches, batches->oldest, now)) {
        struct batch *batch = batch_at(batches, batches->oldest);
        if (batch->entering > 0 || driver.cuEventQuery(batch->end) == CUDA_ERROR_NOT_READY) return;
        charge(batches, batch, clock_now());
        drop_oldest(batches);
    }
}

bool batches_have_room(const struct batches *batches) {
    return batches->unfinished < batches->window && batches->next - batches->oldest < MAX_BATCHES;
}

void batches_abandon_oldest(struct batches *batches, int64_t now) {
    pace_charge(batches->share, batch_at(batches, batches->oldest)->opened, now);
    drop_oldest(batches);
}

static bool make_events(CUcontext context, struct batch *batch) {
    if (batch->start && batch->end) return true;
    if (driver.cuCtxPushCurrent_v2(context) != CUDA_SUCCESS) return false;
    if (!batch->start && driver.cuEventCreate(&batch->start, 0) != CUDA_SUCCESS) batch->start = NULL;
    if (!batch->end && driver.cuEventCreate(&batch->end, 0) != CUDA_SUCCESS) batch->end = NULL;
    driver.cuCtxPopCurrent_v2(&context);
    return batch->start && batch->end;
}

bool batch_join(struct batches *batches, CUstream stream, int64_t now, uint64_t *number) {
    struct batch *batch = batch_at(batches, batches->next - 1);
    // The thread matters because CU_STREAM_PER_THREAD is a different stream in each.
    if (!is_open(batches, batches->next - 1, now) || batch->stream != stream || batch->thread != pthread_self()) {
        batch = batch_at(batches, batches->next);
        if (!make_events(batches->context, batch) || driver.cuEventRecord(batch->start, stream) != CUDA_SUCCESS) return false;
        *batch =
            (struct batch){.start = batch->start, .end = batch->end, .stream = stream, .thread = pthread_self(), .opened = now};
        batches->next++;
    }
    batch->launches++;
    batch->entering++;
    batches->unfinished++;
    *number = batches->next - 1;
    return true;
}

// Any launch may be the batch's last, so each moves the end event along.
void batch_extend(struct batches *batches, uint64_t number) {
    if (number < batches->oldest) return;
    struct batch *batch = batch_at(batches, number);
    driver.cuEventRecord(batch->end, batch->stream);
    batch->entering--;
    batches->last_launch = clock_now();
}
