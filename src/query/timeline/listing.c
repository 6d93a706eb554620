#include "query/timeline/listing.h"

#include "query/scan/rows.h"
#include "symbols/disassembly.h"

enum { MOST_INSTRUCTIONS = 20000 };

/* An address that samples fell at, or were called from. */
typedef struct {
    code_address address;
    sample_counts samples;
    bool listed;
} sampled_address;

typedef struct {
    code_listing *out;
    const catalog *catalog;
    text function, module;
    intern_table line_places;
    VEC(sampled_address) addresses;
    map address_places;
    resolver *resolver;
    uint32_t module_site; /* of the code that is being listed */
} listing_work;

static listed_line *line_at(listing_work *work, text file, uint32_t line)
{
    uint32_t place = ROW_PLACE(&work->line_places, ztk_hash(file), line);
    if (place == work->out->lines.count)
        *vec_add(&work->out->lines) = (listed_line){arena_copy(&work->out->texts, file), line, {0, 0}};
    return &work->out->lines.items[place];
}

static sample_counts *counts_at(listing_work *work, code_address address)
{
    uint64_t place = map_get(&work->address_places, address);
    if (place == 0) {
        *vec_add(&work->addresses) = (sampled_address){.address = address};
        map_set(&work->address_places, address, place = work->addresses.count);
    }
    return &work->addresses.items[place - 1].samples;
}

static void add_samples(sample_counts *to, uint64_t samples, bool own, bool counted_already)
{
    to->self += own ? samples : 0;
    to->total += counted_already ? 0 : samples;
}

static void count_stack(listing_work *work, const frame_list *frames, uint64_t samples)
{
    bool innermost_address = true;
    vec_each (const stack_frame, frame, frames) {
        bool at_sample = innermost_address;
        innermost_address &= frame->inlined;
        if (!text_equal(frame->function, work->function) ||
            !text_equal(catalog_site(work->catalog, frame->module)->name, work->module))
            continue;
        bool same_function = false;
        bool same_line = false;
        bool same_address = false;
        for (const stack_frame *inner = frames->items; inner < frame; inner++) {
            if (inner->function_id != frame->function_id)
                continue;
            same_function = true;
            same_line |= inner->line == frame->line && text_equal(inner->file, frame->file);
            same_address |= inner->offset == frame->offset && inner->module == frame->module;
        }
        add_samples(&work->out->samples, samples, frame == frames->items, same_function);
        add_samples(counts_at(work, address_of(frame->module, frame->offset)), samples, at_sample && !same_address,
                    same_address);
        if (frame->line > 0)
            add_samples(&line_at(work, frame->file, frame->line)->samples, samples, frame == frames->items, same_line);
    }
}

static void add_instruction(void *context, uint64_t offset, uint64_t address, uint32_t size, text words)
{
    listing_work *work = context;
    code_listing *out = work->out;
    listed_instruction added = {.address = address, .inlined = text_of(""), .file = text_of("")};
    /* A caller's address is that of its call's last byte. */
    for (uint32_t i = 0; i < size; i++) {
        uint64_t place = map_get(&work->address_places, address_of(work->module_site, offset + i));
        if (place == 0)
            continue;
        sampled_address *found = &work->addresses.items[place - 1];
        found->listed = true;
        added.samples.self += found->samples.self;
        added.samples.total += found->samples.total;
    }
    const symbol *place = resolve(work->resolver, catalog_site(work->catalog, work->module_site), offset);
    uint32_t own = 0;
    while (own < place->count && !text_equal(place->frames[own].function, work->function))
        own++;
    if (own == place->count && added.samples.total == 0)
        return;
    if (out->instructions.count == MOST_INSTRUCTIONS) {
        fail(&out->why_unlisted, "only the first %d instructions are listed", MOST_INSTRUCTIONS);
        return;
    }
    added.words = arena_copy(&out->texts, words);
    added.host = arena_copy(&out->texts, place->count ? place->frames[place->count - 1].function : work->function);
    if (own > 0)
        added.inlined = arena_copy(&out->texts, place->frames[0].function);
    added.line = own < place->count ? place->frames[own].line : 0;
    if (added.line > 0)
        added.file = line_at(work, place->frames[own].file, added.line)->file;
    *vec_add(&out->instructions) = added;
}

static void list_instructions(listing_work *work)
{
    work->resolver = resolver_open((symbol_search){0});
    while (work->out->instructions.count < MOST_INSTRUCTIONS || !*work->out->why_unlisted.message) {
        sampled_address *most = NULL;
        vec_each (sampled_address, each, &work->addresses)
            most = !each->listed && (!most || each->samples.total > most->samples.total) ? each : most;
        if (!most)
            break;
        most->listed = true;
        work->module_site = address_module(most->address);
        if (!disassemble(work->resolver, catalog_site(work->catalog, work->module_site), address_offset(most->address),
                         add_instruction, work, &work->out->why_unlisted))
            break;
    }
    resolver_close(work->resolver);
}

static int by_file_and_line(const void *left, const void *right)
{
    const listed_line *a = left;
    const listed_line *b = right;
    return text_equal(a->file, b->file) ? COMPARE(a->line, b->line) : text_compare(a->file, b->file);
}

void listing_query(trace *t, const code_scope *scope, text function, text module, code_listing *out)
{
    *out = (code_listing){0};
    listing_work work = {out, &t->catalog, function, .module = module};
    samples_query(t, scope, &out->profile);
    frame_list frames = {0};
    vec_each (const sampled_stack, row, &out->profile.rows) {
        stack_frames(&out->profile.stacks, row->stack, &frames);
        count_stack(&work, &frames, row->samples);
    }
    list_instructions(&work);
    vec_sort(&out->lines, by_file_and_line);
    vec_free(&frames);
    vec_free(&work.addresses);
    map_free(&work.address_places);
    ztk_intern_free(&work.line_places);
}

void listing_free(code_listing *listing)
{
    sample_profile_free(&listing->profile);
    vec_free(&listing->lines);
    vec_free(&listing->instructions);
    arena_free(&listing->texts);
}
