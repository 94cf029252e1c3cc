/* Starting up, and finding the cards and their links. */
#include "standin.h"

#include <stdio.h>
#include <string.h>

EXPORT int nvmlInit_v2(void)
{
	unsigned count;
	return count_cards(&count);
}

EXPORT int nvmlShutdown(void) { return SUCCESS; }

EXPORT const char *nvmlErrorString(int result)
{
	switch (result) {
	case SUCCESS: return "Success";
	case INVALID_ARGUMENT: return "Invalid Argument";
	case NOT_SUPPORTED: return "Not Supported";
	case NO_PERMISSION: return "Insufficient Permissions";
	case NOT_FOUND: return "Not Found";
	case DRIVER_NOT_LOADED: return "Driver Not Loaded";
	case GPU_IS_LOST: return "GPU is lost";
	case OPERATING_SYSTEM: return "Operating System Error";
	case VERSION_MISMATCH: return "Driver/library version mismatch";
	default: return "Unknown Error";
	}
}

EXPORT int nvmlSystemGetDriverVersion(char *text, unsigned size)
{
	char release[MAX_TEXT];
	int result = read_release(release);
	if (result != SUCCESS)
		return result;
	return (unsigned)snprintf(text, size, "%s", release) < size ? SUCCESS : INSUFFICIENT_SIZE;
}

EXPORT int nvmlDeviceGetCount_v2(unsigned *count) { return count_cards(count); }

EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *device)
{
	READ_CARD(card, handle_of(index));
	*device = handle_of(index);
	return SUCCESS;
}

EXPORT int nvmlDeviceGetHandleByUUID(const char *uuid, handle *device)
{
	for (unsigned index = 0;; index++) {
		struct card card;
		int result = read_card(handle_of(index), &card);
		if (result != SUCCESS && result != GPU_IS_LOST)
			return result == INVALID_ARGUMENT ? NOT_FOUND : result;
		if (!strcmp(card.uuid, uuid)) {
			*device = handle_of(index);
			return result;
		}
	}
}

EXPORT int nvmlDeviceGetUUID(handle device, char *uuid, unsigned size)
{
	if (is_part(device)) {
		ASK_DEVICE(found, device);
		return (unsigned)snprintf(uuid, size, "%s", found.text) < size ? SUCCESS : INSUFFICIENT_SIZE;
	}
	READ_CARD(card, device);
	return (unsigned)snprintf(uuid, size, "%s", card.uuid) < size ? SUCCESS : INSUFFICIENT_SIZE;
}

EXPORT int nvmlDeviceGetName(handle device, char *name, unsigned size)
{
	READ_CARD(card, device);
	return (unsigned)snprintf(name, size, "%s", card.model) < size ? SUCCESS : INSUFFICIENT_SIZE;
}

EXPORT int nvmlDeviceGetIndex(handle device, unsigned *index)
{
	READ_CARD(card, device);
	*index = index_of(device);
	return SUCCESS;
}

EXPORT int nvmlDeviceGetMinorNumber(handle device, unsigned *minor)
{
	READ_CARD(card, device);
	*minor = (unsigned)card.minor;
	return card.minor < 0 ? NOT_SUPPORTED : SUCCESS;
}

struct pci_info {
	char short_address[16];
	unsigned domain, bus, device, device_id, subsystem_id;
	char address[32];
};

/* The domain is one that no machine has, so that nothing in /sys is taken for the card's. */
EXPORT int nvmlDeviceGetPciInfo_v3(handle device, struct pci_info *pci)
{
	READ_CARD(card, device);
	*pci = (struct pci_info){.domain = 0xfffe, .bus = index_of(device), .device_id = 0x10de};
	snprintf(pci->short_address, sizeof pci->short_address, "%04X:%02X:00.0", pci->domain, pci->bus & 0xff);
	snprintf(pci->address, sizeof pci->address, "%08X:%02X:00.0", pci->domain, pci->bus & 0xff);
	return SUCCESS;
}

EXPORT int nvmlDeviceIsMigDeviceHandle(handle device, unsigned *is_mig)
{
	READ_CARD(card, handle_of(part_of(device).card));
	*is_mig = is_part(device);
	return SUCCESS;
}

EXPORT int nvmlDeviceGetComputeMode(handle device, unsigned *mode)
{
	READ_CARD(card, device);
	*mode = card.compute_mode;
	return SUCCESS;
}

EXPORT int nvmlDeviceGetMemoryAffinity(handle device, unsigned words, unsigned long *nodes, unsigned scope)
{
	(void)scope;
	READ_CARD(card, device);
	if (card.numa < 0)
		return NOT_SUPPORTED;
	memset(nodes, 0, words * sizeof *nodes);
	nodes[0] = 1UL << card.numa;
	return SUCCESS;
}

EXPORT int nvmlDeviceGetP2PStatus(handle first, handle second, int capability, int *status)
{
	enum { CAPABILITY_NVLINK = 2, STATUS_OK = 0, STATUS_NOT_SUPPORTED = 5 };
	READ_CARD(a, first);
	READ_CARD(b, second);
	int linked = a.nvlink_group && a.nvlink_group == b.nvlink_group;
	*status = capability != CAPABILITY_NVLINK || linked ? STATUS_OK : STATUS_NOT_SUPPORTED;
	return SUCCESS;
}

EXPORT int nvmlDeviceGetTopologyCommonAncestor(handle first, handle second, int *level)
{
	enum { ONE_SWITCH = 10, SAME_NODE = 40, SYSTEM = 50 };
	READ_CARD(a, first);
	READ_CARD(b, second);
	if (a.switch_group && a.switch_group == b.switch_group)
		*level = ONE_SWITCH;
	else
		*level = a.numa == b.numa ? SAME_NODE : SYSTEM;
	return SUCCESS;
}
