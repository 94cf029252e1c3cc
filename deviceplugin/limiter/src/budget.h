// One card's memory budget, shared by all the container's processes with no lock.
#pragma once

#include "share.h"

// Charges the bytes if they fit.
bool budget_take(struct share *share, uint64_t bytes);

// Charges bytes that the driver has already handed out.
void budget_force(struct share *share, uint64_t bytes);

void budget_give(struct share *share, uint64_t bytes);

// What live processes hold, with what the node measured beyond that.
uint64_t budget_used(const struct share *share);

// Must come before any claim falls. It lets the node tell memory that was freed after it measured from unseen memory.
void budget_note_peak(struct share *share);
