#include "locks.h"

static pthread_mutex_t locks[LOCKS] = {[0 ... LOCKS - 1] = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

pthread_mutex_t *lock_take(enum lock lock) {
    pthread_mutex_lock(&locks[lock]);
    return &locks[lock];
}

void lock_release(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }

void locks_after_fork(void) {
    for (int lock = 0; lock < LOCKS; lock++) locks[lock] = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}
