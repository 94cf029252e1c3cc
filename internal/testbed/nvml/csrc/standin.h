/* A stand-in for libnvidia-ml.so.1. It answers from cards.conf, the file beside the library. */
#ifndef STANDIN_H
#define STANDIN_H

#define EXPORT __attribute__((visibility("default")))
#define MIB (1024ULL * 1024ULL)

enum { MAX_CARDS = 64, MAX_PROCESSES = 128, MAX_EVENTS = 64, MAX_TEXT = 96, MAX_NUMBERS = 64 };
enum { MAX_INSTANCES = 16, MAX_COMPUTES = 8, FIRST_PART = MAX_CARDS + 1, HANDLES = FIRST_PART + MAX_CARDS * MAX_INSTANCES * MAX_COMPUTES };

/* NVML's results. */
enum {
	SUCCESS = 0,
	INVALID_ARGUMENT = 2,
	NOT_SUPPORTED = 3,
	NO_PERMISSION = 4,
	NOT_FOUND = 6,
	INSUFFICIENT_SIZE = 7,
	DRIVER_NOT_LOADED = 9,
	TIMEOUT = 10,
	GPU_IS_LOST = 15,
	RESET_REQUIRED = 16,
	OPERATING_SYSTEM = 17,
	VERSION_MISMATCH = 18,
	NO_MEMORY = 20,
	UNKNOWN = 999,
};

/* A handle is a real address, as Go's runtime rejects a small number in a pointer. */
typedef const char *handle;
extern const char handles[HANDLES];
extern char library_dir[];

static inline handle handle_of(unsigned index) { return &handles[index < MAX_CARDS ? index : MAX_CARDS]; }
static inline unsigned index_of(handle device) { return (unsigned)(device - handles); }

/* A part is a GPU instance, a compute instance or a MIG device. Its handle follows from its IDs, and so is reused. */
struct part {
	unsigned card, instance, compute;
};

static inline int is_part(handle any) { return index_of(any) >= FIRST_PART; }

static inline struct part part_of(handle any)
{
	unsigned n = index_of(any) - FIRST_PART;
	if (!is_part(any))
		return (struct part){.card = index_of(any)};
	return (struct part){n / MAX_COMPUTES / MAX_INSTANCES, n / MAX_COMPUTES % MAX_INSTANCES, n % MAX_COMPUTES};
}

static inline handle handle_of_part(handle on, unsigned instance, unsigned compute)
{
	return &handles[FIRST_PART + (part_of(on).card * MAX_INSTANCES + instance) * MAX_COMPUTES + compute];
}

struct process {
	unsigned pid, memory_mib, utilization;
};

struct card {
	char uuid[MAX_TEXT], model[MAX_TEXT];
	unsigned memory_mib, reserved_mib, nvlink_group, switch_group;
	int numa, minor;
	unsigned lost, mig, ecc_errors, remap_pending, utilization, temperature, milliwatts;
	unsigned compute_mode, no_memory;
	int utilization_result, limits_result;
	unsigned process_count, event_count;
	struct process processes[MAX_PROCESSES];
	/* XIDs, oldest first; 0 is an uncorrectable ECC error. */
	unsigned events[MAX_EVENTS];
};

/* Each reads the file afresh. read_card fills in a lost card too. */
int read_release(char release[MAX_TEXT]);
int count_cards(unsigned *count);
int read_card(handle device, struct card *card);

/* Declares a card, and leaves the function unless it could be read. */
#define READ_CARD(name, device) \
	struct card name; \
	for (int result = read_card(device, &name); result != SUCCESS;) \
	return result

struct reply {
	char text[MAX_TEXT];
	unsigned count;
	unsigned long long numbers[MAX_NUMBERS];
};

/* Makes a call about MIG, on the card that the handle is of. */
int ask(struct reply *reply, const char *name, handle about, unsigned a, unsigned b, unsigned c);
int in_mig_mode(handle device);

/* Each declares a reply, and leaves the function unless the call succeeded. */
#define ASK(name, ...) \
	struct reply name; \
	for (int result = ask(&name, __VA_ARGS__); result != SUCCESS;) \
	return result
#define ASK_DEVICE(name, device) ASK(name, "compute", device, part_of(device).instance, part_of(device).compute, 0)

#endif
