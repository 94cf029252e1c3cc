/* Error counters and events. */
#include "standin.h"

#include <stdlib.h>
#include <time.h>

enum { EVENT_ECC = 2, EVENT_XID = 8, POLL_MILLISECONDS = 50 };

struct event_set {
	unsigned long long wanted[MAX_CARDS];
	unsigned delivered[MAX_CARDS];
};

struct event {
	handle device;
	unsigned long long type, data;
	unsigned gpu_instance, compute_instance;
};

EXPORT int nvmlDeviceGetTotalEccErrors(handle device, int type, int counter, unsigned long long *errors)
{
	enum { UNCORRECTED = 1 };
	(void)counter;
	READ_CARD(card, device);
	*errors = type == UNCORRECTED ? card.ecc_errors : 0;
	return SUCCESS;
}

EXPORT int nvmlDeviceGetRemappedRows(handle device, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed)
{
	READ_CARD(card, device);
	*corrected = *failed = 0;
	*uncorrected = *pending = card.remap_pending;
	return in_mig_mode(device) ? NOT_SUPPORTED : SUCCESS;
}

/* A card that remaps rows does not retire pages. */
EXPORT int nvmlDeviceGetRetiredPagesPendingStatus(handle device, const int *pending)
{
	(void)pending;
	READ_CARD(card, device);
	return NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetSupportedEventTypes(handle device, unsigned long long *types)
{
	READ_CARD(card, device);
	*types = EVENT_ECC | EVENT_XID;
	return SUCCESS;
}

EXPORT int nvmlEventSetCreate(struct event_set **set)
{
	*set = calloc(1, sizeof **set);
	return *set ? SUCCESS : NO_MEMORY;
}

EXPORT int nvmlEventSetFree(struct event_set *set)
{
	free(set);
	return SUCCESS;
}

/* As in NVML, what happened before is not reported. */
EXPORT int nvmlDeviceRegisterEvents(handle device, unsigned long long types, struct event_set *set)
{
	READ_CARD(card, device);
	set->wanted[index_of(device)] = types;
	set->delivered[index_of(device)] = card.event_count;
	return SUCCESS;
}

static int next_event(struct event_set *set, struct event *event)
{
	for (unsigned i = 0; i < MAX_CARDS; i++) {
		if (!set->wanted[i])
			continue;
		struct card card;
		int result = read_card(handle_of(i), &card);
		if (result == DRIVER_NOT_LOADED || result == VERSION_MISMATCH)
			return result;
		if (set->delivered[i] > card.event_count)
			set->delivered[i] = card.event_count;
		while (set->delivered[i] < card.event_count) {
			unsigned xid = card.events[set->delivered[i]++];
			*event = (struct event){handle_of(i), xid ? EVENT_XID : EVENT_ECC, xid, ~0U, ~0U};
			if (set->wanted[i] & event->type)
				return SUCCESS;
		}
	}
	return TIMEOUT;
}

EXPORT int nvmlEventSetWait_v2(struct event_set *set, struct event *event, unsigned milliseconds)
{
	for (unsigned waited = 0;; waited += POLL_MILLISECONDS) {
		int result = next_event(set, event);
		if (result != TIMEOUT || waited >= milliseconds)
			return result;
		nanosleep(&(struct timespec){.tv_nsec = POLL_MILLISECONDS * 1000000L}, 0);
	}
}
