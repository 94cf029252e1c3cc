/* Reads cards.conf, which package nvml writes. */
#define _GNU_SOURCE
#include "standin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

const char handles[HANDLES];
char library_dir[PATH_MAX / 2];
static char path[PATH_MAX];

__attribute__((constructor)) static void locate(void)
{
	Dl_info self;
	if (!dladdr(path, &self))
		return;
	const char *slash = strrchr(self.dli_fname, '/');
	snprintf(library_dir, sizeof library_dir, "%.*s.", slash ? (int)(slash - self.dli_fname + 1) : 0, self.dli_fname);
	snprintf(path, sizeof path, "%s/cards.conf", library_dir);
}

static void parse(const char *line, struct card *card)
{
	struct process process;
	unsigned xid;
	if (sscanf(line, "process %u %u %u", &process.pid, &process.memory_mib, &process.utilization) == 3) {
		if (card->process_count < MAX_PROCESSES)
			card->processes[card->process_count++] = process;
	} else if (sscanf(line, "xid %u", &xid) == 1) {
		if (card->event_count < MAX_EVENTS)
			card->events[card->event_count++] = xid;
	} else {
		/* At most one of these matches. */
		sscanf(line, "card %95s %95[^\n]", card->uuid, card->model);
		sscanf(line, "memory %u %u", &card->memory_mib, &card->reserved_mib);
		sscanf(line, "place %d %u %u %d", &card->numa, &card->nvlink_group, &card->switch_group, &card->minor);
		sscanf(line, "state %u %u %u %u", &card->lost, &card->mig, &card->ecc_errors, &card->remap_pending);
		sscanf(line, "features %u %u %d", &card->compute_mode, &card->no_memory, &card->limits_result);
		sscanf(line, "readings %u %u %u %d", &card->utilization, &card->temperature, &card->milliwatts, &card->utilization_result);
	}
}

/* Counts the cards, and parses the lines of the one at index. */
static int scan(unsigned index, struct card *card, unsigned *count)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return DRIVER_NOT_LOADED;
	int result = SUCCESS;
	char line[256];
	*count = 0;
	while (fgets(line, sizeof line, file)) {
		if (!strcmp(line, "mismatch\n"))
			result = VERSION_MISMATCH;
		*count += !strncmp(line, "card ", 5);
		if (card && *count == index + 1)
			parse(line, card);
	}
	fclose(file);
	return result;
}

int read_release(char release[MAX_TEXT])
{
	FILE *file = fopen(path, "re");
	if (!file)
		return DRIVER_NOT_LOADED;
	int found = fscanf(file, "release %95s", release);
	fclose(file);
	return found == 1 ? SUCCESS : VERSION_MISMATCH;
}

int count_cards(unsigned *count) { return scan(0, NULL, count); }

int read_card(handle device, struct card *card)
{
	unsigned count;
	memset(card, 0, sizeof *card);
	int result = scan(index_of(device), card, &count);
	if (result != SUCCESS)
		return result;
	if (index_of(device) >= count || index_of(device) >= MAX_CARDS)
		return INVALID_ARGUMENT;
	return card->lost ? GPU_IS_LOST : SUCCESS;
}
