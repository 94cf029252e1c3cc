#include "seat.h"

#include <fcntl.h>

#include "budget.h"
#include "locks.h"
#include "numbers.h"

_Atomic int seat = -1;

static bool lock_seat(unsigned number, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
    return container.state_file < 0 || fcntl(container.state_file, F_SETLK, &lock) == 0;
}

static void clear(unsigned number) {
    for (unsigned card = 0; card < container.count; card++) {
        struct claim *claim = &container.shares[card].state->claims[number];
        if (claim->held) budget_note_peak(&container.shares[card]);
        claim->held = 0;
        claim->wanted = 0;
    }
}

static bool claims_memory(unsigned number) {
    for (unsigned card = 0; card < container.count; card++) {
        const struct claim *claim = &container.shares[card].state->claims[number];
        if (claim->held || claim->wanted) return true;
    }
    return false;
}

unsigned seats_taken(void) {
    unsigned taken = container.state_header->seats_taken;
    return MIN(taken, MAX_SEATS);
}

bool seat_take(void) {
    HOLD(SETUP_LOCK);
    for (unsigned number = 0; seat < 0 && number < MAX_SEATS; number++) {
        if (!lock_seat(number, F_WRLCK)) continue;
        clear(number);
        uint32_t taken = container.state_header->seats_taken;
        while (taken <= number && !atomic_compare_exchange_weak(&container.state_header->seats_taken, &taken, number + 1)) {}
        seat = (int)number;
    }
    return seat >= 0;
}

void seats_sweep(void) {
    HOLD(SETUP_LOCK);
    for (unsigned number = 0; number < seats_taken(); number++) {
        // Holding the seat while clearing it keeps a newcomer's claims from being wiped.
        if ((int)number == seat || !claims_memory(number) || !lock_seat(number, F_WRLCK)) continue;
        clear(number);
        lock_seat(number, F_UNLCK);
    }
}
