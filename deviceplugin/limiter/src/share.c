#include "share.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"
#include "limits_file.h"
#include "locks.h"

struct container container = {.state_file = -1};

void complain(const char *subject, const char *problem) { dprintf(STDERR_FILENO, "kerf: %s: %s\n", subject, problem); }

static int open_beside(const char *library, const char *name, int access) {
    char path[PATH_MAX];
    const char *slash = strrchr(library, '/');
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - library) : 0, library, name);
    return open(path, access | O_CLOEXEC | O_NONBLOCK);
}

static bool read_limits(const char *library) {
    static char text[MAX_CARDS * 2 * UUID_SIZE];
    int file = open_beside(library, "limits", O_RDONLY);
    ssize_t length = file < 0 ? -1 : read(file, text, sizeof text - 1);
    if (length < 0) complain("CUDA is refused, because the limits cannot be read", strerror(errno));
    if (file >= 0) close(file);
    if (length < 0) return false;

    text[length] = '\0';
    container.count = limits_parse(text, container.shares);
    if (container.count == 0) complain("CUDA is refused", "the limits are malformed, or not of version 1");
    return container.count > 0;
}

static struct header *map_shared(int file, int protection, const char *magic, size_t size) {
    if (file < 0 || lseek(file, 0, SEEK_END) < (off_t)size) return NULL;
    struct header *header = mmap(NULL, size, protection, MAP_SHARED, file, 0);
    if (header == MAP_FAILED) return NULL;
    if (memcmp(header->magic, magic, sizeof header->magic) == 0 && header->version == LAYOUT_VERSION &&
        header->cards == container.count)
        return header;
    munmap(header, size);
    return NULL;
}

static bool map_state(const char *library) {
    size_t size = sizeof(struct header) + container.count * sizeof(struct state);
    int file = open_beside(library, "state", O_RDWR);
    struct header *header = map_shared(file, PROT_READ | PROT_WRITE, STATE_MAGIC, size);
    if (header) {
        container.state_file = file;
    } else {
        complain("the container's state is damaged", "this process keeps its own count");
        if (file >= 0) close(file);
        header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (header == MAP_FAILED) return false;
    }
    container.state_header = header;
    for (unsigned card = 0; card < container.count; card++) container.shares[card].state = (struct state *)(header + 1) + card;
    return true;
}

static void map_steering(const char *library) {
    static const struct steering silent;
    int file = open_beside(library, "steering", O_RDONLY);
    const struct header *header =
        map_shared(file, PROT_READ, STEERING_MAGIC, sizeof(struct header) + container.count * sizeof(struct steering));
    if (file >= 0) close(file);
    for (unsigned card = 0; card < container.count; card++)
        container.shares[card].steering = header ? (const struct steering *)(header + 1) + card : &silent;
}

bool shares_open(void) {
    static _Atomic enum { UNTRIED, OPEN, FAILED } outcome;
    if (outcome != UNTRIED) return outcome == OPEN;
    Dl_info library;
    if (!dladdr(&container, &library)) return false;

    HOLD(SETUP_LOCK);
    if (outcome == UNTRIED) {
        bool sound = read_limits(library.dli_fname) && map_state(library.dli_fname);
        if (sound) map_steering(library.dli_fname);
        outcome = sound ? OPEN : FAILED;
    }
    return outcome == OPEN;
}

struct share *share_of_uuid(const char *uuid) {
    for (unsigned card = 0; card < container.count; card++) {
        if (strcasecmp(container.shares[card].uuid, uuid) == 0) return &container.shares[card];
    }
    return NULL;
}

// CUDA_VISIBLE_DEVICES renumbers devices, so only the UUID tells which card one is.
struct share *share_of_device(CUdevice device) {
    static struct share *_Atomic shares[MAX_DEVICES];
    static atomic_bool known[MAX_DEVICES];
    if (device < 0 || device >= MAX_DEVICES) return NULL;
    if (known[device]) return shares[device];

    CUuuid uuid;
    if (driver.cuDeviceGetUuid(&uuid, device) != CUDA_SUCCESS) return NULL;
    char text[UUID_SIZE] = "GPU", *end = text + strlen(text);
    for (int i = 0; i < 16; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) *end++ = '-';
        end += snprintf(end, 3, "%02x", (unsigned char)uuid.bytes[i]);
    }
    shares[device] = share_of_uuid(text);
    known[device] = true;
    return shares[device];
}
