// The locks of one process. Nothing ever waits for another process, so killing or stopping one blocks nobody.
#pragma once

#include <pthread.h>

// They are recursive, and taken in this order.
enum lock { MEMORY_LOCK, METER_LOCK, SETUP_LOCK, LOCKS };

pthread_mutex_t *lock_take(enum lock lock);
void lock_release(pthread_mutex_t **held);

// Holds the lock to the end of the block.
#define HOLD(lock) pthread_mutex_t *held_##lock __attribute__((cleanup(lock_release), unused)) = lock_take(lock)

void locks_after_fork(void);
