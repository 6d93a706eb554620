/* What the application says of itself. It is kept here, so that a capture which comes later has it too. */
#include "client/events/writer.h"

/* A line takes its place by `reserved`, and is there once the line feed that ends it is. */
static _Atomic char lines[TEXT_LIMIT];
static _Atomic uint32_t reserved;

/* The session in the high half, and in the low how much of the lines it has been given. */
static _Atomic uint64_t given;

static OUT_OF_LINE void write_lines(pool_writer *w, uint32_t session, uint64_t seen)
{
    uint32_t start = seen >> 32 == session ? (uint32_t)seen : 0;
    uint32_t end = start;
    char copy[TEXT_LIMIT];
    for (uint32_t i = start; i < TEXT_LIMIT && (copy[i] = atomic_load(&lines[i])) != '\0'; i++)
        end = copy[i] == '\n' ? i + 1 : end;
    if (end > start && atomic_compare_exchange_strong(&given, &seen, (uint64_t)session << 32 | end) &&
        !ztk_write_own_text(w, WORD_APP_INFO, (text){copy + start, end - start}))
        atomic_store(&given, (uint64_t)session << 32 | start);
}

static void write_new_lines(pool_writer *w, uint32_t session)
{
    uint64_t seen = PEEK(given);
    if (PEEK(reserved) != 0 && seen != ((uint64_t)session << 32 | PEEK(reserved)) && PEEK(w->gap_ticks) == 0)
        write_lines(w, session, seen);
}

void ztk_app_info(const char *data, size_t size)
{
    static const char cut[] = "[cut]";
    uint32_t start = PEEK(reserved);
    size_t kept;
    size_t length;
    do {
        size_t room = TEXT_LIMIT - start;
        if (!data || size == 0 || room < sizeof cut)
            return;
        kept = size < room - sizeof cut ? size : room - sizeof cut;
        length = kept + (kept < size ? sizeof cut : 1);
    } while (!atomic_compare_exchange_weak(&reserved, &start, start + (uint32_t)length));

    for (size_t i = 0; i + 1 < length; i++) {
        const char *from = i < kept ? &data[i] : &cut[i - kept];
        atomic_store(&lines[start + i], *from ? *from : (char)' ');
    }
    atomic_store(&lines[start + length - 1], '\n');

    ztk_keep_sessions_told(NEWS_APP_INFO, write_new_lines);
    ztk_write_news();
}
