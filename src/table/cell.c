#include "table/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

bool cell_is_missing(cell c)
{
    return c.kind == CELL_NONE || c.kind == CELL_NEVER || (kind_is_real(c.kind) && !isfinite(c.real));
}

double rounded_real(cell c)
{
    return c.kind == CELL_REAL ? c.real : round(c.real * 1000) / 1000;
}

cell site_cell(const catalog *c, uint32_t site)
{
    return SITE_CELL(site, qualified_name(catalog_site(c, site)));
}

cell zone_cell(const catalog *c, uint32_t site)
{
    return site == SITE_UNKNOWN ? ABSENT_CELL("(no zone)") : site_cell(c, site);
}

cell place_cell(const catalog *c, uint32_t site)
{
    return site == SITE_UNKNOWN ? PLACE_CELL(text_of(""), 0) : PLACE_OF(catalog_site(c, site));
}

cell track_cell(const catalog *c, uint32_t track)
{
    return (cell){CELL_TRACK, track, .text = catalog_track(c, track)->name};
}

cell color_cell(spelling *space, const site_record *site)
{
    snprintf(space->chars, sizeof space->chars, "#%06X", (unsigned)(site->color & 0xFFFFFF));
    return site->color & SITE_HAS_COLOR ? WORD_CELL(space->chars) : NO_CELL;
}

static uint32_t id_of_record(const record_list *list, const void *inside)
{
    size_t place = ((uintptr_t)inside - (uintptr_t)list->records.items) / sizeof(meta_record);
    return place < list->records.count ? list->records.items[place].id : 0;
}

uint32_t id_of_site(const catalog *c, const site_record *site)
{
    return id_of_record(&c->sites, site);
}

uint32_t id_of_track(const catalog *c, const track_record *track)
{
    return id_of_record(&c->tracks, track);
}

/* FILE:LINE without the file's folders, or nothing. */
static void format_place(bytes *out, cell c, text_escaper *escape)
{
    size_t start = c.text.size;
    while (start > 0 && c.text.data[start - 1] != '/')
        start--;
    if (c.text.size == 0)
        return;
    escape(out, (text){c.text.data + start, c.text.size - start});
    bytes_printf(out, ":%" PRIu32, c.id);
}

/* One bar for each size, as a share of the largest. */
static void format_bars(bytes *out, text sizes)
{
    static const char *const bars[] = {"\xC2\xB7",     "\xE2\x96\x81", "\xE2\x96\x82", "\xE2\x96\x83", "\xE2\x96\x84",
                                       "\xE2\x96\x85", "\xE2\x96\x86", "\xE2\x96\x87", "\xE2\x96\x88"};
    uint64_t most = 0;
    for (size_t at = 0; at < sizes.size; at += sizeof most)
        most = max_u64(most, load_u64(sizes.data + at));
    for (size_t at = 0; at < sizes.size; at += sizeof most) {
        uint64_t size = load_u64(sizes.data + at);
        bytes_add(out, text_of(bars[size ? 1 + (size_t)(7 * (double)size / (double)most) : 0]));
    }
}

static cell in_its_unit(cell c)
{
    if (c.id == UNIT_BYTES && c.real >= 0 && c.real < 1e18)
        return SIZE_CELL((uint64_t)(c.real + 0.5));
    return c.id == UNIT_PERCENT ? PERCENT_CELL(c.real) : c.id == UNIT_NANOSECONDS ? FINE_DURATION_CELL(c.real) : c;
}

void format_for_people(bytes *out, cell c, text_escaper *escape)
{
    if (kind_is_real(c.kind) && cell_is_missing(c))
        c = NO_CELL;
    else if (c.kind == CELL_REAL)
        c = in_its_unit(c);
    switch (c.kind) {
    case CELL_NONE:
    case CELL_NEVER:
        bytes_add(out, c.text.data ? c.text : text_of("n/a"));
        break;
    case CELL_TEXT:
    case CELL_SITE:
    case CELL_TRACK:
    case CELL_STACK:
    case CELL_FIGURE:
        escape(out, c.text);
        break;
    case CELL_PLACE:
        format_place(out, c, escape);
        break;
    case CELL_BARS:
        format_bars(out, c.text);
        break;
    case CELL_FLAG:
        bytes_printf(out, c.number ? "yes" : "no");
        break;
    case CELL_ID:
    case CELL_INTEGER:
        format_for_programs(out, c);
        break;
    case CELL_COUNT:
        bytes_printf(out, "%s", format_count(c.number).chars);
        break;
    case CELL_SIZE:
        bytes_printf(out, "%s", format_size(c.number).chars);
        break;
    case CELL_DURATION:
    case CELL_FINE_DURATION:
        bytes_printf(out, "%s", format_duration(c.kind == CELL_DURATION ? (double)c.number : c.real).chars);
        break;
    case CELL_TIME:
        bytes_printf(out, "%s", format_time(c.time_ns).chars);
        break;
    case CELL_REAL:
        bytes_printf(out, fabs(c.real) >= 1e6 && fabs(c.real) < 1e15 ? "%.0f" : "%.6g", c.real);
        break;
    case CELL_PERCENT:
        bytes_printf(out, c.real != 0 && fabs(c.real) < 0.05 ? "<0.1%%" : "%.1f%%", c.real + 0.0);
        break;
    case CELL_PERCENT_CHANGE:
        bytes_printf(out, "%+.1f%%", c.real);
        break;
    case CELL_DURATION_CHANGE:
        bytes_printf(out, "%s%s", c.real > 0 ? "+" : "", format_duration(c.real).chars);
        break;
    }
}

void format_for_programs(bytes *out, cell c)
{
    if (cell_is_missing(c))
        return;
    if (c.kind == CELL_PLACE)
        format_place(out, c, bytes_add);
    else if (kind_holds_text(c.kind))
        bytes_add(out, c.text);
    else if (c.kind == CELL_FLAG)
        bytes_add(out, text_of(c.number ? "true" : "false"));
    else if (c.kind == CELL_TIME || c.kind == CELL_INTEGER)
        bytes_printf(out, "%" PRId64, c.integer);
    else if (kind_is_real(c.kind))
        bytes_add(out, text_of(format_real(rounded_real(c)).chars));
    else
        bytes_printf(out, "%" PRIu64, c.number);
}

/* A text's size is stored plus one, so that 0 can stand for none at all. */
void pack_cell(bytes *out, cell c)
{
    if (!bytes_reserve(out, (size_t)2 * VARINT_MAX_BYTES))
        return;
    char *end = put_varint(out->data + out->size, (uint64_t)c.id << 5 | c.kind);
    end = put_varint(end, !kind_holds_text(c.kind) ? c.number : c.text.data ? c.text.size + 1 : 0);
    out->size = (size_t)(end - out->data);
    if (kind_holds_text(c.kind) && c.text.data)
        bytes_add(out, c.text);
}

cell unpack_cell(scanner *in)
{
    _Static_assert(CELL_DURATION_CHANGE < 32, "a kind is packed into 5 bits");
    uint64_t head = scan_varint(in);
    uint64_t number = scan_varint(in);
    cell c = {(cell_kind)(head & 31), (uint32_t)(head >> 5), .text = {0}};
    if (!kind_holds_text(c.kind))
        c.number = number;
    else if (number > 0)
        c.text = number > 1 ? ztk_scan_bytes(in, number - 1) : text_of("");
    return c;
}
