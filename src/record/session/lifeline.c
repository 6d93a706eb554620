#include "record/session/lifeline.h"

#include "format/pool.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(LIFELINE_CUT == FUTEX_OWNER_DIED, "the kernel's mark");

/* The kernel finds each futex at a fixed distance from its entry in the list. So an entry has a private page, where
 * the program cannot overwrite it, and the pool's first page is mapped again behind that. */
struct lifeline {
    struct robust_list entry;
};

static struct robust_list_head lifelines;

lifeline *lifeline_open(int pool_fd)
{
    size_t page_bytes = (size_t)getpagesize();
    if (!lifelines.list.next) {
        lifelines.list.next = &lifelines.list;
        lifelines.futex_offset = (long)(page_bytes + offsetof(pool_header, lifeline));
        syscall(SYS_set_robust_list, &lifelines, sizeof lifelines);
    }
    lifeline *l = mmap(NULL, 2 * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (l == MAP_FAILED)
        return NULL;
    pool_header *header =
        mmap((char *)l + page_bytes, page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, pool_fd, 0);
    if (header == MAP_FAILED) {
        munmap(l, 2 * page_bytes);
        return NULL;
    }
    l->entry.next = lifelines.list.next;
    /* We may be killed at any instruction, and the list must be whole then. */
    atomic_signal_fence(memory_order_seq_cst);
    lifelines.list.next = &l->entry;
    POKE(header->lifeline, (uint32_t)getpid());
    return l;
}

void lifeline_close(lifeline *l)
{
    if (!l)
        return;
    struct robust_list *before = &lifelines.list;
    while (before->next != &l->entry)
        before = before->next;
    before->next = l->entry.next;
    munmap(l, 2 * (size_t)getpagesize());
}
