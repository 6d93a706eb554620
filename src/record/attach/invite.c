#include "record/attach/invite.h"

#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "platform/os.h"
#include "record/perf/running_process.h"
#include "record/session/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

/* A client may come later, with a plug-in. The longer there has been none, the less often to look. */
#define SLOWEST_SEARCH_NS MILLISECONDS(1000)

static bool peek(const inviter *v, uint64_t address, void *data, size_t size)
{
    return pread(v->memory, data, size, (off_t)address) == (ssize_t)size;
}

static bool poke(const inviter *v, uint64_t address, const void *data, size_t size)
{
    return pwrite(v->memory, data, size, (off_t)address) == (ssize_t)size;
}

static bool poke_word(const inviter *v, uint64_t address, uint32_t word)
{
    return poke(v, address, &word, sizeof word);
}

/* ---- Finding the copies ---- */

static void search_notes(inviter *v, uint64_t address, const GElf_Phdr *segment)
{
    struct {
        Elf32_Nhdr head;
        char owner[(sizeof CLIENT_NOTE_OWNER + 3) / 4 * 4];
        int32_t distance;
    } note;
    uint64_t pad = segment->p_align == 8 ? 7 : 3;
    uint64_t end = address + min_u64(segment->p_memsz, 64 << 10);
    while (address + sizeof note <= end && peek(v, address, &note, sizeof note)) {
        uint64_t description = address + ((sizeof note.head + note.head.n_namesz + pad) & ~pad);
        bool ours = note.head.n_namesz == sizeof CLIENT_NOTE_OWNER &&
                    memcmp(note.owner, CLIENT_NOTE_OWNER, sizeof CLIENT_NOTE_OWNER) == 0;
        if (ours && note.head.n_type == CLIENT_NOTE_TYPE)
            *vec_add(&v->copies) = description + (uint64_t)(int64_t)note.distance;
        v->found_old |= ours && note.head.n_type != CLIENT_NOTE_TYPE;
        address = description + ((note.head.n_descsz + pad) & ~pad);
    }
}

/* From memory and not from the file, which may have been replaced, or lie in a container. */
static void search_module(inviter *v, uint64_t start)
{
    alignas(8) char head[OS_PAGE_BYTES];
    Elf *module = peek(v, start, head, sizeof head) ? elf_memory(head, sizeof head) : NULL;
    uint64_t bias = start;
    GElf_Phdr segment;
    for (int i = 0; module && gelf_getphdr(module, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_offset == 0)
            bias = start - segment.p_vaddr;
    }
    for (int i = 0; module && gelf_getphdr(module, i, &segment); i++) {
        if (segment.p_type == PT_NOTE)
            search_notes(v, bias + segment.p_vaddr, &segment);
    }
    elf_end(module);
}

/* A line of the maps is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". Only files with code are read, so that no
 * device's memory is touched. */
static void search(inviter *v)
{
    v->copies.count = 0;
    bytes maps = {0};
    read_process_file(live_thread_of(v->pid), "maps", &maps);
    elf_version(EV_CURRENT);
    uint64_t first_page = 0;
    const char *first_path = "";
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
        const char *permissions = strchr(line, ' ');
        const char *path = strchr(line, '/');
        if (!path)
            continue;
        if (strtoull(permissions + 5, NULL, 16) == 0 && (permissions[2] != 'w' || strcmp(path, first_path) != 0)) {
            /* Some linkers map a small file's first page once for each segment. */
            first_page = first_page && strcmp(path, first_path) == 0 ? first_page : strtoull(line, NULL, 16);
            first_path = path;
        }
        if (permissions[3] == 'x' && first_page && strcmp(path, first_path) == 0) {
            search_module(v, first_page);
            first_page = 0;
        }
    }
    ztk_bytes_free(&maps);
    v->found_client |= v->copies.count > 0;
}

/* ---- Inviting them ---- */

/* Read afresh before each write, since a plug-in may have been unloaded. */
static bool read_invitation(const inviter *v, uint64_t copy, invitation *found)
{
    return peek(v, copy, found, sizeof *found) && found->magic == INVITATION_MAGIC;
}

static void deliver(const inviter *v, uint64_t copy, const invitation *found, const invitation_terms *terms)
{
    if (poke_word(v, copy + offsetof(invitation, answer), ANSWER_NONE) &&
        poke(v, copy + offsetof(invitation, terms), terms, sizeof *terms) &&
        poke_word(v, found->active_address, ACTIVE_TO_ANSWER) && poke_word(v, found->gate_address, 0))
        poke_word(v, copy + offsetof(invitation, pending), INVITATION_PENDING);
}

static bool has_our_terms(const inviter *v, const invitation *found)
{
    return memcmp(found->terms.recorder, v->terms.recorder, sizeof v->terms.recorder) == 0;
}

static void invite_copy(inviter *v, uint64_t copy)
{
    invitation found;
    uint32_t active = 0;
    if (!read_invitation(v, copy, &found) || PEEK(found.pending) == INVITATION_BEING_READ)
        return;
    if (has_our_terms(v, &found) && PEEK(found.answer) != ANSWER_NONE)
        v->answer = PEEK(found.answer) <= ANSWER_FAILED ? PEEK(found.answer) : ANSWER_FAILED;
    else if (!has_our_terms(v, &found) || PEEK(found.pending) != INVITATION_PENDING ||
             (peek(v, found.active_address, &active, sizeof active) && active == 0))
        deliver(v, copy, &found, &v->terms);
}

/* Even a read of an address that is not mapped fails with an error, so an empty one means that the program is gone. */
static bool program_is_replaced(const inviter *v)
{
    return pread(v->memory, &(char){0}, 1, 0) == 0;
}

void invite(inviter *v, uint64_t now_ns)
{
    if (v->has_memory && program_is_replaced(v)) {
        close(v->memory);
        v->has_memory = false;
        v->answer = ANSWER_NONE;
        v->copies.count = 0;
        v->first_ns = v->next_search_ns = 0;
    }
    if (v->answer != ANSWER_NONE)
        return;
    if (now_ns >= v->next_search_ns) {
        v->first_ns = v->first_ns ? v->first_ns : now_ns;
        v->next_search_ns = now_ns + min_u64((now_ns - v->first_ns) / 4, SLOWEST_SEARCH_NS);
        if (!v->has_memory) {
            char path[40];
            snprintf(path, sizeof path, "/proc/%d/mem", (int)live_thread_of(v->pid));
            v->memory = open(path, O_RDWR | O_CLOEXEC);
            v->has_memory = v->memory >= 0;
            v->refusal = v->has_memory ? 0 : errno;
        }
        if (v->has_memory)
            search(v);
    }
    vec_each (const uint64_t, copy, &v->copies)
        invite_copy(v, *copy);
}

bool withdraw_invitation(inviter *v)
{
    bool settled = true;
    vec_each (const uint64_t, copy, &v->copies) {
        invitation found;
        if (!read_invitation(v, *copy, &found))
            continue;
        bool in_use = PEEK(found.pending) == INVITATION_BEING_READ;
        bool anothers = PEEK(found.pending) == INVITATION_PENDING && *found.terms.recorder && !has_our_terms(v, &found);
        if (!in_use && !anothers)
            deliver(v, *copy, &found, &(invitation_terms){0});
        settled &= !in_use;
    }
    return settled;
}

void inviter_free(inviter *v)
{
    if (v->has_memory)
        close(v->memory);
    vec_free(&v->copies);
}
