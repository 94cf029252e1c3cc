/* What a card and its processes use. */
#include "standin.h"

#include <sys/time.h>

struct memory_v2 {
	unsigned version;
	unsigned long long total, reserved, free, used;
};

struct utilization {
	unsigned gpu, memory;
};

struct process_info {
	unsigned pid;
	unsigned long long used;
	unsigned gpu_instance, compute_instance;
};

struct sample {
	unsigned pid;
	unsigned long long microseconds;
	unsigned sm, memory, encoder, decoder;
};

EXPORT int nvmlDeviceGetMemoryInfo_v2(handle device, struct memory_v2 *memory)
{
	if (is_part(device)) {
		ASK_DEVICE(found, device);
		*memory = (struct memory_v2){memory->version, found.numbers[0], 0, found.numbers[0] - found.numbers[1], found.numbers[1]};
		return SUCCESS;
	}
	READ_CARD(card, device);
	if (card.no_memory)
		return NOT_SUPPORTED;
	memory->used = 0;
	if (in_mig_mode(device)) {
		ASK(used, "used", device, 0, 0, 0);
		memory->used = used.numbers[0];
	}
	memory->total = card.memory_mib * MIB;
	memory->reserved = card.reserved_mib * MIB;
	for (unsigned i = 0; i < card.process_count; i++)
		memory->used += card.processes[i].memory_mib * MIB;
	memory->free = memory->total - memory->reserved - memory->used;
	return SUCCESS;
}

EXPORT int nvmlDeviceGetUtilizationRates(handle device, struct utilization *rates)
{
	READ_CARD(card, device);
	*rates = (struct utilization){.gpu = card.utilization};
	return in_mig_mode(device) ? NOT_SUPPORTED : SUCCESS;
}

EXPORT int nvmlDeviceGetTemperature(handle device, int sensor, unsigned *celsius)
{
	(void)sensor;
	READ_CARD(card, device);
	*celsius = card.temperature;
	return card.temperature ? SUCCESS : NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetPowerUsage(handle device, unsigned *milliwatts)
{
	READ_CARD(card, device);
	*milliwatts = card.milliwatts;
	return card.milliwatts ? SUCCESS : NOT_SUPPORTED;
}

static int list_on_instance(handle device, unsigned *count, struct process_info *infos)
{
	struct part part = part_of(device);
	ASK_DEVICE(found, device);
	unsigned room = *count;
	*count = found.count / 2 - 1;
	if (room < *count)
		return INSUFFICIENT_SIZE;
	for (unsigned i = 0; i < *count; i++)
		infos[i] = (struct process_info){found.numbers[2 * i + 2], found.numbers[2 * i + 3], part.instance, part.compute};
	return SUCCESS;
}

EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(handle device, unsigned *count, struct process_info *infos)
{
	if (is_part(device))
		return list_on_instance(device, count, infos);
	READ_CARD(card, device);
	unsigned room = *count;
	*count = card.process_count;
	if (room < card.process_count)
		return INSUFFICIENT_SIZE;
	for (unsigned i = 0; i < card.process_count; i++)
		infos[i] = (struct process_info){card.processes[i].pid, card.processes[i].memory_mib * MIB, ~0U, ~0U};
	return SUCCESS;
}

EXPORT int nvmlDeviceGetGraphicsRunningProcesses_v3(handle device, unsigned *count, const struct process_info *infos)
{
	(void)infos;
	READ_CARD(card, handle_of(part_of(device).card));
	*count = 0;
	return SUCCESS;
}

/* As in NVML, an idle process has no sample, and no samples at all is an error. */
EXPORT int nvmlDeviceGetProcessUtilization(handle device, struct sample *samples, unsigned *count, unsigned long long since)
{
	READ_CARD(card, device);
	if (in_mig_mode(device))
		card.utilization_result = NOT_SUPPORTED;
	if (card.utilization_result) {
		*count = 0;
		return card.utilization_result;
	}
	if (!samples || *count < MAX_PROCESSES) {
		*count = MAX_PROCESSES;
		return INSUFFICIENT_SIZE;
	}
	struct timeval clock;
	gettimeofday(&clock, 0);
	unsigned long long now = clock.tv_sec * 1000000ULL + clock.tv_usec;
	*count = 0;
	for (unsigned i = 0; i < card.process_count && now >= since; i++)
		if (card.processes[i].utilization)
			samples[(*count)++] = (struct sample){.pid = card.processes[i].pid, .microseconds = now, .sm = card.processes[i].utilization};
	return *count ? SUCCESS : NOT_FOUND;
}
