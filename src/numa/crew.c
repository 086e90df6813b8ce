#include "numa/crew.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "numa/machine.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Between looks round a domain: well above a quiet step's jitter, and far below a time slice. */
static const double LOOK_SECONDS = 40e-6;
static const double SPIN_SECONDS = 1e-3;

typedef struct {
    _Alignas(64) _Atomic int64_t taken; /* of its own workers, over all steps */
    _Atomic bool working;
    span workers;
    span mates; /* the threads of its domain */

    _Alignas(64) _Atomic bool present; /* the next two are set */
    pthread_t handle;
    clockid_t cpu_clock;
    _Atomic int seat;
    _Atomic double helped_cpu; /* its CPU time when it was last given a core */
    /* A domain's first thread holds these for all of them. */
    _Atomic double next_look;
    atomic_flag trading;
} member;

struct crew {
    hwloc_topology_t hwloc;
    const hwloc_bitmap_t *seats;
    int worker_count, thread_count;
    double spin_seconds;

    _Alignas(64) _Atomic int64_t steps;
    team_task *task;
    void *context;
    _Atomic bool dismissed;
    bell begun;

    _Alignas(64) _Atomic int64_t done; /* workers, over all steps */
    bell ended;
    member members[];
};

static span mates_of(const team *workers, int thread) {
    const seat *seats = workers->machine->thread_seats;
    span mates = {0, workers->thread_count};
    if (workers->machine->scope == BIND_NOTHING)
        return mates;
    while (seats[mates.begin].domain != seats[thread].domain)
        mates.begin++;
    while (seats[mates.end - 1].domain != seats[thread].domain)
        mates.end--;
    return mates;
}

crew *crew_create(const team *workers, const hwloc_bitmap_t *seats) {
    size_t bytes = sizeof(crew) + (size_t)workers->thread_count * sizeof(member);
    crew *all = aligned_alloc(_Alignof(crew), bytes);
    if (!all)
        return NULL;
    memset(all, 0, bytes);
    const char *policy = getenv("OMP_WAIT_POLICY");
    all->spin_seconds = policy && !strcasecmp(policy, "passive") ? 0 : SPIN_SECONDS;
    all->hwloc = workers->machine->topology.hwloc;
    all->seats = seats;
    all->worker_count = workers->worker_count;
    all->thread_count = workers->thread_count;
    for (int thread = 0; thread < all->thread_count; thread++) {
        member *one = &all->members[thread];
        one->workers = span_part((span){0, all->worker_count}, thread, all->thread_count);
        one->mates = mates_of(workers, thread);
        one->seat = thread;
    }
    return all;
}

void crew_call(crew *all) {
    all->dismissed = false;
    for (int thread = 0; thread < all->thread_count; thread++)
        all->members[thread].present = false;
}

void crew_join(crew *all, int thread) {
    member *self = &all->members[thread];
    self->handle = pthread_self();
    self->present = pthread_getcpuclockid(self->handle, &self->cpu_clock) == 0;
}

static bool step_is_over(const crew *all) {
    return all->done == all->steps * all->worker_count;
}

/* The count never restarts, so a thread that wakes steps later cannot take a worker twice. */
static void run_workers_of(crew *all, member *owner) {
    int64_t share = span_size(owner->workers);
    for (int64_t next = owner->taken; next < all->steps * share; next = owner->taken) {
        if (!atomic_compare_exchange_strong(&owner->taken, &next, next + 1))
            continue;
        all->task(all->context, (int)(owner->workers.begin + next % share));
        if (++all->done % all->worker_count == 0)
            bell_ring(&all->ended);
    }
}

static void work_for(crew *all, member *self, span threads) {
    self->working = true;
    for (int64_t thread = threads.begin; thread < threads.end; thread++)
        run_workers_of(all, &all->members[thread]);
    self->working = false;
}

/* Another trade may come between reading the seat and moving to it. */
static void move_to_seat(const crew *all, const member *mover) {
    for (int bound = -1, wanted = mover->seat; bound != wanted; wanted = mover->seat) {
        hwloc_set_thread_cpubind(all->hwloc, mover->handle, all->seats[wanted], 0);
        bound = wanted;
    }
}

static void trade_seats(crew *all, member *self, member *stalled) {
    atomic_flag *trading = &all->members[self->mates.begin].trading;
    if (atomic_flag_test_and_set(trading))
        return;
    self->seat = atomic_exchange(&stalled->seat, self->seat);
    atomic_flag_clear(trading);
    move_to_seat(all, stalled);
    move_to_seat(all, self);
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

/* A running thread's CPU time differs at every reading. One that has not run since its last trade
 * is blocked, and another core would not help it. */
static bool is_stalled(member *other) {
    double cpu = clock_read(other->cpu_clock);
    if (cpu == other->helped_cpu)
        return false;
    for (double until = clock_seconds() + LOOK_SECONDS; clock_read(other->cpu_clock) == cpu;
         relax())
        if (clock_seconds() >= until)
            return atomic_exchange(&other->helped_cpu, cpu) != cpu;
    return false;
}

static void help_a_stalled_mate(crew *all, member *self) {
    for (int64_t thread = self->mates.begin; all->seats && thread < self->mates.end; thread++) {
        member *other = &all->members[thread];
        bool needed = other->working || (thread == 0 && step_is_over(all));
        if (other != self && needed && other->present && is_stalled(other)) {
            trade_seats(all, self, other);
            return;
        }
    }
}

/* One idle thread looks for all, or they would slow those that work. */
static bool may_look(crew *all, const member *self, double now) {
    _Atomic double *next_look = &all->members[self->mates.begin].next_look;
    double due = *next_look;
    return now >= due && atomic_compare_exchange_strong(next_look, &due, now + LOOK_SECONDS);
}

static void idle(crew *all, member *self, bell *signal, uint32_t heard, double until,
                 bool takes_workers) {
    for (double since = clock_seconds(); bell_rings(signal) == heard; relax()) {
        double now = clock_seconds(), waited = now - since;
        if (now >= until)
            return;
        if (waited > LOOK_SECONDS && may_look(all, self, now)) {
            if (takes_workers)
                work_for(all, self, self->mates);
            if (bell_rings(signal) == heard)
                help_a_stalled_mate(all, self);
        }
        /* Looks grow rarer, so that a long wait costs next to nothing. */
        if (waited >= all->spin_seconds)
            bell_sleep(signal, heard, fmin(until - now, LOOK_SECONDS + waited / 4));
    }
}

void crew_serve(crew *all, int thread) {
    member *self = &all->members[thread];
    for (uint32_t heard = bell_rings(&all->begun); !all->dismissed;
         heard = bell_rings(&all->begun)) {
        work_for(all, self, (span){thread, thread + 1});
        idle(all, self, &all->begun, heard, INFINITY, true);
    }
}

void crew_step(crew *all, team_task *task, void *context) {
    all->task = task;
    all->context = context;
    all->steps++;
    bell_ring(&all->begun);
    work_for(all, all->members, (span){0, 1});
    for (uint32_t heard = bell_rings(&all->ended); !step_is_over(all);
         heard = bell_rings(&all->ended))
        idle(all, all->members, &all->ended, heard, INFINITY, true);
}

void crew_dismiss(crew *all) {
    all->dismissed = true;
    bell_ring(&all->begun);
}

void crew_wait(crew *all, int thread, bell *signal, uint32_t heard, double until) {
    member *self = &all->members[thread];
    bool was_working = atomic_exchange(&self->working, false);
    idle(all, self, signal, heard, until, false);
    self->working = was_working;
}
