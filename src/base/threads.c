/* OpenMP says how many threads there are, but its teams end every loop with a barrier, at which all wait for
 * any thread that another program has pushed off its core. Here the caller works through the tasks, workers
 * join it if they can, and it waits only for those that did. */
#include "base/threads.h"

#include "base/integers.h"
#include "base/watch.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_THREADS = 256
};

static const double LINGER_SECONDS = 1e-3; /* a worker ends after this long without a loop */
static const double SPIN_SECONDS = 2e-4;   /* the caller sleeps if a worker's last task takes longer */

/* The workers of one calling thread, and the loop that it is running. */
typedef struct crew {
    tw_task run;
    void *context;
    int64_t count;
    int wanted; /* workers for this loop */
    _Atomic int64_t next;
    atomic_int free_seats; /* a worker may touch the loop only while it has a seat, which is its `thread` */
    sem_t seats_left;
    atomic_int workers;
} crew;

static _Thread_local crew own_crew;
static _Thread_local bool sharing;
static pthread_key_t crew_in_use;

int tw_thread_count(int requested) {
    return (int)tw_min(requested > 0 ? requested : omp_get_max_threads(), MOST_THREADS);
}

/* Under OMP_PROC_BIND the caller is bound to one place, and a worker would inherit that. */
static void allow_every_place(pthread_attr_t *attributes) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int processors[omp_get_place_num_procs(place)];
        omp_get_place_proc_ids(place, processors);
        for (int k = 0; k < omp_get_place_num_procs(place); k++) {
            CPU_SET(processors[k], &allowed);
        }
    }
    pthread_attr_setaffinity_np(attributes, sizeof allowed, &allowed);
}

static void *serve(void *employer);

/* Every thread hires two at most, so a large crew grows as a tree. If the system refuses, fewer do the work.
 */
static void hire(crew *team) {
    for (int hired = 0; hired < 2; hired++) {
        int workers = team->workers;
        if (workers >= team->wanted ||
            !atomic_compare_exchange_strong(&team->workers, &workers, workers + 1)) {
            return;
        }
        pthread_t worker;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
        if (omp_get_proc_bind() != omp_proc_bind_false) {
            allow_every_place(&attributes);
        }
        if (pthread_create(&worker, &attributes, serve, team) != 0) {
            team->workers--;
        }
        pthread_attr_destroy(&attributes);
    }
}

static void take_tasks(crew *team, int thread) {
    for (int64_t task = team->next++; task < team->count; task = team->next++) {
        if (task + 1 < team->count) {
            hire(team);
        }
        team->run(team->context, task, thread);
    }
}

static void *serve(void *employer) {
    crew *team = employer;
    sharing = true;
    omp_set_num_threads(1);
    for (double last_loop = tw_seconds(); tw_seconds() - last_loop < LINGER_SECONDS;) {
        int seat = team->free_seats;
        if (seat == 0) {
            sched_yield();
        } else if (atomic_compare_exchange_weak(&team->free_seats, &seat, seat - 1)) {
            take_tasks(team, seat);
            sem_post(&team->seats_left);
            last_loop = tw_seconds();
        }
    }
    team->workers--;
    return NULL;
}

static void wait_for_seated(crew *team, int seated) {
    const double began = tw_seconds();
    while (seated > 0) {
        const bool soon = tw_seconds() - began < SPIN_SECONDS;
        seated -= (soon ? sem_trywait(&team->seats_left) : sem_wait(&team->seats_left)) == 0;
    }
}

/* The crew lies in its caller's own storage, so that thread must end last. */
static void outlast_workers(void *employer) {
    const crew *team = employer;
    while (team->workers > 0) {
        sched_yield();
    }
}

static void forget_parents_workers(void) {
    own_crew.workers = 0;
}

static void prepare_crews(void) {
    pthread_key_create(&crew_in_use, outlast_workers);
    pthread_atfork(NULL, NULL, forget_parents_workers);
}

static void share(int wanted, int64_t count, tw_task run, void *context) {
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    crew *team = &own_crew;
    if (!team->run) {
        pthread_once(&prepared, prepare_crews);
        pthread_setspecific(crew_in_use, team);
        sem_init(&team->seats_left, 0, 0);
    }
    team->run = run;
    team->context = context;
    team->count = count;
    team->wanted = wanted;
    team->next = 0;
    team->free_seats = wanted;
    sharing = true;
    take_tasks(team, 0);
    sharing = false;
    wait_for_seated(team, wanted - atomic_exchange(&team->free_seats, 0));
}

void tw_parallel(int threads, int64_t count, tw_task run, void *context) {
    const int callers_setting = omp_get_max_threads();
    const int workers = (int)tw_min(tw_thread_count(threads), count) - 1;
    omp_set_num_threads(1); /* OpenBLAS follows this */
    if (workers > 0 && !sharing && !omp_in_parallel()) {
        share(workers, count, run, context);
    } else {
        for (int64_t task = 0; task < count; task++) {
            run(context, task, 0);
        }
    }
    omp_set_num_threads(callers_setting);
}

/* Since Linux 6.12 a thread with shorter slices goes first; earlier kernels ignore the length. The struct is
 * the first version of sched_attr, which older C libraries do not declare. */
void tw_thread_wake_promptly(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_nanoseconds, deadline, period;
    } settings = {0};
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) == 0 && settings.policy == 0) {
        settings.slice_nanoseconds = 100000;
        syscall(SYS_sched_setattr, 0, &settings, 0);
    }
}
