/* The utilisation of MIG instances, from two samples of the GPU's performance monitoring. */
#include "standin.h"

#include <stdlib.h>
#include <time.h>

enum { GRAPHICS_UTIL = 1, LEAST_MILLISECONDS_APART = 100 };

struct gpm_sample {
	long long milliseconds;
	unsigned percent;
};

struct gpm_query {
	unsigned version, count;
	const struct gpm_sample *first, *second;
	struct {
		unsigned id;
		int result;
		double value;
	} metric;
};

EXPORT int nvmlGpmSampleAlloc(struct gpm_sample **sample)
{
	*sample = calloc(1, sizeof **sample);
	return *sample ? SUCCESS : NO_MEMORY;
}

EXPORT int nvmlGpmSampleFree(struct gpm_sample *sample)
{
	free(sample);
	return SUCCESS;
}

EXPORT int nvmlGpmMigSampleGet(handle device, unsigned id, struct gpm_sample *sample)
{
	ASK(busy, "busy", device, id, 0, 0);
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	*sample = (struct gpm_sample){now.tv_sec * 1000LL + now.tv_nsec / 1000000, busy.numbers[0]};
	return SUCCESS;
}

EXPORT int nvmlGpmMetricsGet(struct gpm_query *query)
{
	if (query->count != 1 || query->second->milliseconds - query->first->milliseconds < LEAST_MILLISECONDS_APART)
		return INVALID_ARGUMENT;
	query->metric.result = query->metric.id == GRAPHICS_UTIL ? SUCCESS : NOT_SUPPORTED;
	query->metric.value = query->second->percent;
	return SUCCESS;
}
