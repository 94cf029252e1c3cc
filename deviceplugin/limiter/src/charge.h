// The life of an allocation: charge it, call the driver, then keep the charge or roll it back.
#pragma once

#include "records.h"

// Charges the bytes, if need be after emptying this process's caches. A refusal is counted.
CUresult charge_bytes(struct share *share, uint64_t bytes);

// Counts a refusal and returns the error for it. The share is NULL on a card that was not granted.
CUresult refuse(struct share *share);

// Charge a device, or the current context's. On success, pass the record on to charge_finish.
CUresult charge_device(struct record **record, enum kind kind, uint64_t bytes, CUdevice device);
CUresult charge_context(struct record **record, enum kind kind, uint64_t bytes);

// Takes the driver's result and returns it. The key is its handle, and matters only on success.
CUresult charge_finish(struct record *record, CUresult result, uint64_t key);

// A record leaves the table before the driver frees its memory, because another thread may be given the same
// handle at once. It is NULL for a handle that the limiter never saw.
struct record *release_begin(enum kind kind, uint64_t key);
CUresult release_finish(struct record *record, CUresult result);

// Credits back what died with a context.
void release_context(CUcontext context);
