#include "pace.h"

// How much idle time a container can save up. It also makes good a sleep that ran late.
#define CREDIT (100 * MILLISECOND)

// The timeline is a ring of words. Each has 32 ticks of 65.5 µs in its low half, and which 32 in its high half.
enum { TICK_BITS = 16, WORD_TICKS = 32 };

static int mark_word(struct state *state, int64_t word, uint32_t ticks) {
    _Atomic uint64_t *cell = &state->timeline[word % TIMELINE_WORDS];
    uint64_t label = (uint64_t)word << WORD_TICKS, before = *cell;
    uint32_t marked;
    do {
        marked = before >> WORD_TICKS == label >> WORD_TICKS ? (uint32_t)before : 0;
    } while (!atomic_compare_exchange_weak(cell, &before, label | marked | ticks));
    return __builtin_popcount(ticks & ~marked);
}

// Returns how much of the stretch was not yet marked. Both ends round down, so short kernels are right on average.
static int64_t mark(struct state *state, int64_t start, int64_t end) {
    int64_t fresh = 0;
    for (int64_t tick = start >> TICK_BITS, last = end >> TICK_BITS; tick < last;) {
        int64_t first = tick % WORD_TICKS, count = MIN(WORD_TICKS - first, last - tick);
        fresh += mark_word(state, tick / WORD_TICKS, (uint32_t)(((UINT64_C(1) << count) - 1) << first));
        tick += count;
    }
    return fresh << TICK_BITS;
}

void pace_charge(struct share *share, int64_t start, int64_t end) {
    int64_t now = clock_now();
    start = MAX(start, MAX(end - MAX_PAUSE, 0));
    int64_t cost = mark(share->state, start, end) * FULL_PACE / (int64_t)pace_of(share, now);
    int64_t before = share->state->paid_until, after;
    do {
        after = MIN(CLAMP(before, start - CREDIT, now + MAX_PAUSE) + cost, now + MAX_PAUSE);
    } while (!atomic_compare_exchange_weak(&share->state->paid_until, &before, after));
}

int64_t pace_debt(struct share *share, int64_t now) {
    int64_t until = share->state->paid_until;
    // No charge leaves this much: it is damage, or from before a reboot.
    if (until > now + 2 * MAX_PAUSE) share->state->paid_until = until = now;
    return until > now ? until - now : 0;
}
