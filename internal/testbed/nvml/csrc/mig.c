/* MIG: the mode, the profiles, and the instances. Package nvml has the other side of each call. */
#include "standin.h"

#include <string.h>

enum { MAX_MIG_DEVICES = 7, PROFILE_VERSION = 2 };

struct placement {
	unsigned start, size;
};

struct profile_v2 {
	unsigned version, id, p2p, slices, most, sms, engines[5];
	unsigned long long memory_mib;
	char name[MAX_TEXT];
};

struct instance_info {
	handle device;
	unsigned id, profile_id;
	struct placement placement;
};

struct compute_profile {
	unsigned id, slices, most, sms, engines[5];
};

struct compute_info {
	handle device, instance;
	unsigned id, profile_id;
	struct placement placement;
};

/* The slices of each profile of compute instance, by NVML's index. Its ID here is that number, and so is not its index. */
static const unsigned compute_slices[] = {1, 2, 3, 4, 7, 8, 6};

EXPORT int nvmlDeviceGetMigMode(handle device, unsigned *current, unsigned *pending)
{
	ASK(mode, "mode", device, 0, 0, 0);
	*current = mode.numbers[0];
	*pending = mode.numbers[1];
	return SUCCESS;
}

EXPORT int nvmlDeviceSetMigMode(handle device, unsigned mode, int *activation)
{
	struct reply none;
	*activation = mode ? ask(&none, "enable", device, 0, 0, 0) : NOT_SUPPORTED;
	return *activation == RESET_REQUIRED ? SUCCESS : *activation;
}

EXPORT int nvmlDeviceGetGpuInstanceProfileInfoV(handle device, unsigned index, struct profile_v2 *profile)
{
	if (profile->version != (PROFILE_VERSION << 24 | sizeof *profile))
		return INVALID_ARGUMENT;
	ASK(found, "profile", device, index, 0, 0);
	const unsigned long long *n = found.numbers;
	*profile = (struct profile_v2){profile->version, .id = n[0], .slices = n[1], .most = n[2], .sms = n[3], .memory_mib = n[4]};
	memcpy(profile->name, found.text, sizeof profile->name);
	return SUCCESS;
}

EXPORT int nvmlDeviceGetGpuInstancePossiblePlacements_v2(handle device, unsigned profile_id, struct placement *placements, unsigned *count)
{
	ASK(found, "placements", device, profile_id, 0, 0);
	*count = found.count - 1;
	for (unsigned i = 0; placements && i < *count; i++)
		placements[i] = (struct placement){found.numbers[i + 1], found.numbers[0]};
	return SUCCESS;
}

EXPORT int nvmlDeviceGetGpuInstances(handle device, unsigned profile_id, handle *instances, unsigned *count)
{
	*count = 0;
	ASK(found, "instances", device, profile_id, 0, 0);
	for (; *count < found.count; ++*count)
		instances[*count] = handle_of_part(device, found.numbers[*count], 0);
	return SUCCESS;
}

EXPORT int nvmlDeviceGetGpuInstanceById(handle device, unsigned id, handle *instance)
{
	ASK(found, "instance", device, id, 0, 0);
	*instance = handle_of_part(device, id, 0);
	return SUCCESS;
}

EXPORT int nvmlDeviceCreateGpuInstanceWithPlacement(handle device, unsigned profile_id, const struct placement *at, handle *instance)
{
	ASK(made, "create", device, profile_id, at->start, at->size);
	*instance = handle_of_part(device, made.numbers[0], 0);
	return SUCCESS;
}

EXPORT int nvmlGpuInstanceDestroy(handle instance)
{
	struct reply none;
	return ask(&none, "destroy", instance, part_of(instance).instance, 0, 0);
}

EXPORT int nvmlGpuInstanceGetInfo(handle instance, struct instance_info *info)
{
	struct part part = part_of(instance);
	ASK(found, "instance", instance, part.instance, 0, 0);
	*info = (struct instance_info){handle_of(part.card), part.instance, found.numbers[0], {found.numbers[1], found.numbers[2]}};
	return SUCCESS;
}

EXPORT int nvmlGpuInstanceGetComputeInstanceProfileInfo(handle instance, unsigned index, unsigned engines, struct compute_profile *profile)
{
	if (engines || index >= sizeof compute_slices / sizeof *compute_slices)
		return INVALID_ARGUMENT;
	ASK(found, "instance", instance, part_of(instance).instance, 0, 0);
	unsigned slices = compute_slices[index], all = found.numbers[3], sms = found.numbers[4];
	if (slices > all || slices == 6)
		return NOT_SUPPORTED;
	*profile = (struct compute_profile){.id = slices, .slices = slices, .most = all / slices, .sms = sms * slices / all};
	return SUCCESS;
}

EXPORT int nvmlGpuInstanceGetComputeInstances(handle instance, unsigned profile_id, handle *computes, unsigned *count)
{
	unsigned id = part_of(instance).instance;
	*count = 0;
	ASK(found, "computes", instance, id, profile_id, 0);
	for (; *count < found.count; ++*count)
		computes[*count] = handle_of_part(instance, id, found.numbers[*count]);
	return SUCCESS;
}

EXPORT int nvmlGpuInstanceCreateComputeInstance(handle instance, unsigned profile_id, handle *compute)
{
	unsigned id = part_of(instance).instance;
	ASK(made, "createCompute", instance, id, profile_id, 0);
	*compute = handle_of_part(instance, id, made.numbers[0]);
	return SUCCESS;
}

EXPORT int nvmlComputeInstanceDestroy(handle compute)
{
	struct reply none;
	return ask(&none, "destroyCompute", compute, part_of(compute).instance, part_of(compute).compute, 0);
}

EXPORT int nvmlComputeInstanceGetInfo_v2(handle compute, struct compute_info *info)
{
	struct part part = part_of(compute);
	ASK_DEVICE(found, compute);
	*info = (struct compute_info){.device = handle_of(part.card), .instance = handle_of_part(compute, part.instance, 0), .id = part.compute};
	return SUCCESS;
}

EXPORT int nvmlDeviceGetMaxMigDeviceCount(handle device, unsigned *count)
{
	READ_CARD(card, device);
	*count = card.mig ? MAX_MIG_DEVICES : 0;
	return SUCCESS;
}

EXPORT int nvmlDeviceGetMigDeviceHandleByIndex(handle device, unsigned index, handle *mig_device)
{
	ASK(found, "device", device, index, 0, 0);
	*mig_device = handle_of_part(device, found.numbers[0], found.numbers[1]);
	return SUCCESS;
}

EXPORT int nvmlDeviceGetGpuInstanceId(handle mig_device, unsigned *id)
{
	*id = part_of(mig_device).instance;
	return is_part(mig_device) ? SUCCESS : NOT_SUPPORTED;
}
