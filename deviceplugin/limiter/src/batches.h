// Measures when one context has work on its card, with a pair of CUDA events around each batch of launches.
// The card's own clock does the timing, so a starved CPU does not change the bill. Hold METER_LOCK around any use.
#pragma once

#include <pthread.h>

#include "share.h"

enum { MAX_BATCHES = 64 };

// Launches that follow each other closely on one stream.
struct batch {
    CUevent start, end;
    CUstream stream;
    pthread_t thread;
    int64_t opened;
    // How many have joined, and how many of those are still inside the driver.
    unsigned launches, entering;
};

struct batches {
    CUcontext context;
    struct share *share;
    // A ring, numbered from `oldest` up to `next`.
    struct batch ring[MAX_BATCHES];
    uint64_t oldest, next;
    // Launches are asynchronous, so a program could queue minutes of work before the first bill.
    // The window is how many may be unfinished.
    unsigned unfinished, window;
    int64_t last_launch;
    // The start of the last finished batch, which ties the card's clock to the host's.
    CUevent anchor;
    int64_t anchor_time;
};

void batches_init(struct batches *batches, CUcontext context, struct share *share);

// Charges the batches that have finished.
void batches_collect(struct batches *batches, int64_t now);

bool batches_have_room(const struct batches *batches);

// Charges the oldest batch up to now, and stops waiting for it.
void batches_abandon_oldest(struct batches *batches, int64_t now);

// Call these around a launch. The first gives the batch's number, and fails if the driver has no events to give.
bool batch_join(struct batches *batches, CUstream stream, int64_t now, uint64_t *number);
void batch_extend(struct batches *batches, uint64_t number);
