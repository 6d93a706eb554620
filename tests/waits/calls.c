/* Each kind of wait, and what the wrappers must leave as it was. */
#include "planted.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static atomic_int step, word;
static int ends[2]; /* the main thread reads the first */
static char data[1 << 20];
static const char *kind;

static bool is(const char *name)
{
    return strcmp(kind, name) == 0;
}

/* ---- One wait of the main thread, which a thread named "waker" ends ---- */

static void connect_ends(struct sockaddr *address, socklen_t size)
{
    int listener = socket(address->sa_family, SOCK_STREAM, 0);
    EXPECT(listener >= 0 && bind(listener, address, size) == 0 && listen(listener, 1) == 0);
    EXPECT(listener >= 0 && getsockname(listener, address, &size) == 0);
    ends[0] = socket(address->sa_family, SOCK_STREAM, 0);
    EXPECT(ends[0] >= 0 && connect(ends[0], address, size) == 0);
    ends[1] = listener >= 0 ? accept(listener, NULL, NULL) : -1;
}

static struct sockaddr_in receiver = {.sin_family = AF_INET};

static void make_datagram_ends(void)
{
    struct sockaddr *address = (struct sockaddr *)&receiver;
    socklen_t size = sizeof receiver;
    receiver.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    ends[0] = socket(AF_INET, SOCK_DGRAM, 0);
    ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
    EXPECT(ends[0] >= 0 && bind(ends[0], address, size) == 0 && getsockname(ends[0], address, &size) == 0);
    EXPECT(ends[1] >= 0 && (is("sendto") || connect(ends[1], address, size) == 0));
}

static void make_ends(void)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un local = {AF_UNIX, "socket"};
    if (is("tcp"))
        connect_ends((struct sockaddr *)&loopback, sizeof loopback);
    else if (is("unix"))
        connect_ends((struct sockaddr *)&local, sizeof local);
    else if (is("udp") || is("sendto"))
        make_datagram_ends();
    else if (is("pair"))
        EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    else if (is("eventfd"))
        ends[0] = ends[1] = eventfd(0, 0);
    else
        EXPECT(pipe(ends) == 0);
}

static void close_as_stream(int fd)
{
    FILE *file = fdopen(fd, "w");
    EXPECT(file && fclose(file) == 0);
}

static void *wake_main(void *unused)
{
    become("waker");
    ZTK_ZONE("waking");
    if (is("mutex"))
        pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    step = 1;
    spin_until(&step, 2);
    spin_until_asleep(getpid());
    spin_ms(20);
    if (is("mutex"))
        pthread_mutex_unlock(&mutex);
    else if (is("condition"))
        pthread_cond_signal(&condition);
    else if (is("semaphore"))
        sem_post(&semaphore);
    else if (is("barrier"))
        pthread_barrier_wait(&barrier);
    else if (is("futex"))
        syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    else if (is("end"))
        close(ends[1]);
    else if (is("fclose"))
        close_as_stream(ends[1]);
    else if (is("sendto"))
        EXPECT(sendto(ends[1], "12345678", 8, 0, (struct sockaddr *)&receiver, sizeof receiver) == 8);
    else if (!is("full"))
        EXPECT(write(ends[1], "12345678", 8) == 8);
    for (size_t left = is("full") ? sizeof data : 0; left > 0;)
        /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection) */
        left -= (size_t)read(ends[0], (char[4096]){0}, 4096);
    pthread_rwlock_unlock(&rwlock);
    spin_until(&step, is("join") ? 0 : 3);
    return unused;
}

static NOINLINE void wait_once(pthread_t waker)
{
    ZTK_ZONE("waiting");
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.ptr = data}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
    step = 2;
    errno = EDOM;
    if (is("mutex"))
        EXPECT(pthread_mutex_lock(&mutex) == 0);
    else if (is("rwlock"))
        EXPECT(pthread_rwlock_rdlock(&rwlock) == 0);
    else if (is("condition"))
        EXPECT(pthread_mutex_lock(&mutex) == 0 && pthread_cond_wait(&condition, &mutex) == 0);
    else if (is("semaphore"))
        EXPECT(sem_wait(&semaphore) == 0);
    else if (is("barrier"))
        pthread_barrier_wait(&barrier);
    else if (is("futex"))
        EXPECT(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL) == 0);
    else if (is("join"))
        EXPECT(pthread_join(waker, NULL) == 0);
    else if (is("poll"))
        EXPECT(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1);
    else if (is("select"))
        EXPECT(select(ends[0] + 1, &set, NULL, NULL, NULL) == 1 && FD_ISSET(ends[0], &set));
    else if (is("epoll"))
        EXPECT(epoll_wait(epoll, &event, 1, -1) == 1);
    else if (is("stdio"))
        EXPECT(fgetc(fdopen(ends[0], "r")) == '1');
    else if (is("full"))
        EXPECT(write(ends[1], data, sizeof data) == sizeof data);
    else
        EXPECT(read(ends[0], data, 8) == (is("end") || is("fclose") ? 0 : 8));
    EXPECT(errno == EDOM || is("stdio"));
    step = 3;
}

SCENE(wait)
{
    become("main");
    kind = arguments[0];
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    make_ends();
    pthread_t waker = start_thread(wake_main, NULL);
    spin_until(&step, 1);
    wait_once(waker);
    if (!is("join"))
        pthread_join(waker, NULL);
    return 0;
}

/* ---- Others ---- */

SCENE(no_wait)
{
    sem_init(&semaphore, 0, 0);
    EXPECT(pipe(ends) == 0);
    for (int i = 0; i < 10000; i++) {
        pthread_mutex_lock(&mutex);
        pthread_cond_signal(&condition);
        pthread_mutex_unlock(&mutex);
        sem_post(&semaphore);
        sem_wait(&semaphore);
        EXPECT(write(ends[1], "x", 1) == 1 && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1);
        EXPECT(read(ends[0], data, 1) == 1);
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    EXPECT(read(ends[0], data, 1) == -1 && errno == EAGAIN);
    return 0;
}

/* None of these would have had to wait. */
SCENE(bad_times)
{
    const struct timespec bad = {0, -1};
    const struct timespec good = {1, 0};
    sem_init(&semaphore, 0, 2);
    EXPECT(sem_timedwait(&semaphore, &bad) == -1 && errno == EINVAL);
    EXPECT(sem_clockwait(&semaphore, CLOCK_BOOTTIME, &good) == -1 && errno == EINVAL);
    EXPECT(pthread_rwlock_timedrdlock(&rwlock, &bad) == EINVAL);
    EXPECT(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &good) == EINVAL);
    EXPECT(pipe(ends) == 0);
    EXPECT(ppoll(&(struct pollfd){ends[1], POLLOUT, 0}, 1, &bad, NULL) == -1 && errno == EINVAL);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[1], &set);
    EXPECT(select(ends[1] + 1, NULL, &set, NULL, &(struct timeval){-1, 0}) == -1 && errno == EINVAL);
    return 0;
}

SCENE(alone)
{
    ZTK_ZONE("alone");
    sleep_ms(20);
    EXPECT(poll(NULL, 0, 20) == 0);
    int fd = open("flushed", O_WRONLY | O_CREAT, 0666);
    EXPECT(fd >= 0 && write(fd, data, 4096) == 4096 && fsync(fd) == 0);
    EXPECT(syscall(SYS_nanosleep, &(struct timespec){0, 200000000}, NULL) == 0);
    return 0;
}

static void *write_in_two_parts(void *unused)
{
    become("waker");
    EXPECT(write(ends[1], "1", 1) == 1);
    step = 1;
    spin_until(&step, 2);
    spin_until_asleep(getpid());
    spin_ms(20);
    EXPECT(write(ends[1], "2", 1) == 1);
    return unused;
}

/* The socket is ready, so the call is found to have waited only afterwards. */
SCENE(late)
{
    become("main");
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    for (int i = 0; i < 20; i++) {
        step = 0;
        pthread_t waker = start_thread(write_in_two_parts, NULL);
        spin_until(&step, 1);
        step = 2;
        EXPECT(recv(ends[0], data, 2, MSG_WAITALL) == 2);
        pthread_join(waker, NULL);
    }
    return 0;
}

static NOINLINE void lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    step++;
    spin_until(&step, 2);
    pthread_mutex_lock(second);
}

static void *lock_backwards(void *unused)
{
    word = become("backwards");
    lock_both(&other_mutex, &mutex);
    return unused;
}

static void *kill_the_deadlocked(void *unused)
{
    spin_until(&step, 2);
    spin_until_asleep(getpid());
    spin_until_asleep(word);
    kill(getpid(), SIGKILL);
    return unused;
}

SCENE(deadlock)
{
    become("forwards");
    start_thread(lock_backwards, NULL);
    start_thread(kill_the_deadlocked, NULL);
    lock_both(&mutex, &other_mutex);
    return 1;
}

static void note_clean_up(void *unused)
{
    (void)unused;
    step++;
}

static void *wait_to_be_cancelled(void *unused)
{
    word = gettid();
    pthread_cleanup_push(note_clean_up, NULL);
    if (is("ready")) {
        pthread_cancel(pthread_self());
        sem_post(&semaphore);
        sem_wait(&semaphore);
    } else if (is("condition")) {
        pthread_mutex_lock(&mutex);
        pthread_cond_wait(&condition, &mutex);
    } else {
        EXPECT(read(ends[0], data, 1) == 1);
    }
    pthread_cleanup_pop(0);
    return unused;
}

SCENE(cancel)
{
    kind = arguments[0];
    sem_init(&semaphore, 0, 0);
    make_ends();
    pthread_t thread = start_thread(wait_to_be_cancelled, NULL);
    spin_until(&word, 1);
    if (!is("ready")) {
        spin_until_asleep(word);
        pthread_cancel(thread);
    }
    void *result;
    EXPECT(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && step == 1);
    return 0;
}

static sigjmp_buf way_out;

static void handle_alarm(int number)
{
    (void)number;
    {
        ZTK_ZONE("handler");
    }
    if (++step == 2)
        siglongjmp(way_out, 1);
}

static void *signal_twice(void *main_thread)
{
    for (int i = 0; i < 2; i++) {
        spin_until(&word, 1);
        spin_until(&step, i);
        spin_until_asleep(getpid());
        pthread_kill(*(pthread_t *)main_thread, SIGALRM);
    }
    return NULL;
}

/* The read goes on after the first signal, and is left by the second. */
SCENE(signals)
{
    static pthread_t self;
    self = pthread_self();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_alarm, .sa_flags = SA_RESTART}, NULL);
    EXPECT(pipe(ends) == 0);
    start_thread(signal_twice, &self);
    ZTK_ZONE("outer");
    if (!sigsetjmp(way_out, 1)) {
        word = 1;
        EXPECT(read(ends[0], data, 1) == 1);
    }
    ZTK_ZONE("after");
    return 0;
}

#ifdef __x86_64__
int old_condition_signal(pthread_cond_t *c);
__asm__(".symver old_condition_signal, pthread_cond_signal@GLIBC_2.2.5");
#endif

/* A condition of the old kind is a pointer to a new one, which its first use makes. */
SCENE(old_version)
{
#ifdef __x86_64__
    EXPECT(old_condition_signal(&condition) == 0 && condition.__align != 0);
#endif
    return 0;
}

SCENE(children)
{
    become("main");
    FILE *from = popen("exec waiting_plain job child 40", "r"); /* NOLINT(cert-env33-c) */
    EXPECT(from && fgetc(from) == EOF);
    EXPECT(from && pclose(from) == 0);
    EXPECT(system("exec waiting_plain job child 40") == 0); /* NOLINT(cert-env33-c) */
    return 0;
}

/* The child never touches the pipe that its exit closes. */
SCENE(handed_down)
{
    become("main");
    EXPECT(pipe(ends) == 0);
    if (fork() == 0) {
        execlp("waiting_plain", "waiting_plain", "job", "child", "40", NULL);
        _exit(1);
    }
    close(ends[1]);
    EXPECT(read(ends[0], data, 1) == 0);
    return 0;
}

/* Its own copy of the client sleeps until the recorder has made room. */
SCENE(stalls)
{
    announce("started");
    await("go");
    ZTK_ZONE("stalling");
    announce("running");
    work(2000000);
    return 0;
}
