// A process announces what it wants, then looks at everyone's claims. Of two that race, at least one sees the
// other, so they cannot pass the limit together. There is no shared total for a dying process to leave wrong.
#include "budget.h"

#include "clock.h"
#include "numbers.h"
#include "seat.h"

// Together they bound the wait, to about a second, for a rival that was stopped in mid-claim.
enum { MAX_RACES = 1000, MAX_BACKOFF = 2 * MILLISECOND };

struct totals {
    uint64_t held, wanted;
};

static struct totals add_up(const struct share *share) {
    struct totals totals = {0};
    for (unsigned number = 0, taken = seats_taken(); number < taken; number++) {
        // In this order, bytes that move from wanted to held may be seen twice but are never missed.
        totals.wanted = plus(totals.wanted, share->state->claims[number].wanted);
        totals.held = plus(totals.held, share->state->claims[number].held);
    }
    return totals;
}

bool budget_take(struct share *share, uint64_t bytes) {
    if (bytes == 0) return true;
    if (bytes > share->limit) return false;
    struct claim *claim = &share->state->claims[seat];
    for (int race = 0; race < MAX_RACES; race++) {
        claim->wanted += bytes;
        struct totals totals = add_up(share);
        uint64_t room = minus(share->limit, plus(totals.held, share->steering->unseen));
        bool fits = totals.wanted <= room;
        if (fits) claim->held += bytes;
        claim->wanted -= bytes;
        if (fits) return true;

        // Only memory that is held refuses an allocation. Rivals that merely want it back off and try again.
        if (plus(budget_used(share), bytes) > share->limit) return false;
        if (race > 0) clock_sleep(clock_now() % MIN(race * 50 * MICROSECOND, MAX_BACKOFF));
    }
    return false;
}

void budget_force(struct share *share, uint64_t bytes) { share->state->claims[seat].held += bytes; }

void budget_give(struct share *share, uint64_t bytes) {
    if (bytes == 0) return;
    budget_note_peak(share);
    _Atomic uint64_t *held = &share->state->claims[seat].held;
    uint64_t before = *held;
    while (!atomic_compare_exchange_weak(held, &before, minus(before, bytes))) {}
}

uint64_t budget_used(const struct share *share) {
    seats_sweep();
    return plus(add_up(share).held, share->steering->unseen);
}

void budget_note_peak(struct share *share) {
    uint64_t held = add_up(share).held;
    uint64_t peak = share->steering->round << PEAK_BITS | MIN(held, (UINT64_C(1) << PEAK_BITS) - 1);
    uint64_t before = share->state->peak;
    while ((before >> PEAK_BITS != peak >> PEAK_BITS || before < peak) &&
           !atomic_compare_exchange_weak(&share->state->peak, &before, peak)) {}
}
