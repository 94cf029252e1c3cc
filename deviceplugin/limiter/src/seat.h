// A seat is a process's place in the state. The process locks the byte of the file with that number, and the
// kernel unlocks it at exit, kill -9 or exec. A forked child does not inherit such a lock. No PID is involved.
#pragma once

#include <stdbool.h>

// This process's seat, or -1.
extern _Atomic int seat;

bool seat_take(void);

unsigned seats_taken(void);

// Credits back what dead processes held.
void seats_sweep(void);
