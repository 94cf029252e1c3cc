// The limits look like this. Strictness needs nothing here: the node never gives such a container a full pace.
//
//     version=1 strict=false
//     card=GPU-5f0c… memoryMiB=4096 cores=25
//
// sscanf and strtoul are avoided because new glibc headers turn them into new symbols.
#include "limits_file.h"

#include <string.h>

static bool skip(const char **text, const char *word) {
    if (strncmp(*text, word, strlen(word)) != 0) return false;
    *text += strlen(word);
    return true;
}

static bool number(const char **text, uint64_t most, uint64_t *value) {
    const char *first = *text;
    for (*value = 0; **text >= '0' && **text <= '9' && *value <= most; ++*text) *value = *value * 10 + (uint64_t)(**text - '0');
    return *text > first && *value <= most;
}

static bool line(const char **text, struct share *share) {
    if (!skip(text, "card=")) return false;
    size_t length = strcspn(*text, " \n");
    if (length == 0 || length >= UUID_SIZE) return false;
    memcpy(share->uuid, *text, length);
    share->uuid[length] = '\0';
    *text += length;

    uint64_t mebibytes, cores;
    if (!skip(text, " memoryMiB=") || !number(text, 1 << 24, &mebibytes)) return false;
    if (!skip(text, " cores=") || !number(text, 100, &cores)) return false;
    share->limit = mebibytes << 20;
    share->cores = (unsigned)cores;
    return skip(text, "\n");
}

unsigned limits_parse(const char *text, struct share shares[MAX_CARDS]) {
    if (!skip(&text, "version=1 strict=false\n") && !skip(&text, "version=1 strict=true\n")) return 0;
    unsigned count = 0;
    while (*text) {
        if (count == MAX_CARDS || !line(&text, &shares[count++])) return 0;
    }
    return count;
}
