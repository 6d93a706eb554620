#include "symbols/resolver.h"

#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/function_table.h"
#include "symbols/locate.h"

/* A build runs thousands of programs. Past this many, all are closed, to be opened again as they are needed. */
enum { OPEN_MODULE_LIMIT = 512 };

typedef struct {
    symbol_state state;
    module_files *files;
    debug_info *lines;
    function_table functions;
} open_module;

struct resolver {
    symbol_search search;
    intern_table keys;
    VEC(open_module) modules;
    bytes key;
    bytes functions[INLINE_LIMIT], files[INLINE_LIMIT];
    source_frame frames[INLINE_LIMIT];
    symbol found;
};

resolver *resolver_open(symbol_search search)
{
    resolver *r = NEW(resolver);
    r->search = search;
    return r;
}

static void close_modules(resolver *r)
{
    vec_each (open_module, m, &r->modules) {
        debug_info_close(m->lines);
        function_table_free(&m->functions);
        close_module_files(m->files);
        free(m->files);
    }
    vec_free(&r->modules);
    ztk_intern_free(&r->keys);
}

static const open_module *module_for(resolver *r, const site_record *site)
{
    r->key.size = 0;
    bytes_add(&r->key, site->function);
    ztk_bytes_append(&r->key, "", 1);
    bytes_add(&r->key, site->file);
    uint32_t known = ztk_intern_find(&r->keys, bytes_text(&r->key));
    if (known)
        return &r->modules.items[known - 1];
    if (r->modules.count == OPEN_MODULE_LIMIT)
        close_modules(r);
    ztk_intern(&r->keys, bytes_text(&r->key));
    open_module *m = memset(vec_add(&r->modules), 0, sizeof *m);
    const char *identity = bytes_c_string(&r->key);
    module_files *files = m->files = NEW(module_files);
    m->state = locate_module(&r->search, identity + site->function.size + 1, identity, files);
    m->lines = debug_info_open(&files->debug, &files->package);
    if (!m->lines)
        m->lines = debug_info_open(&files->binary, &files->package);
    m->functions = function_table_read(&files->binary, &files->debug);
    /* So that the segments are read while the file is open. */
    elf_file_address(&files->binary, 0, &(uint64_t){0});
    elf_file_let_go(&files->binary);
    elf_file_let_go(&files->debug);
    elf_file_let_go(&files->package);
    return m;
}

static text limited(const bytes *b)
{
    return (text){bytes_text(b).data, (size_t)min_u64(b->size, TEXT_LIMIT)};
}

/* So that a function has one name, inlined or not. A linker may have folded that copy into another function. */
static bool add_name_of_copy(bytes *out, const open_module *m, const debug_frame *frame)
{
    const char *copy = NULL;
    if (!frame->copy_address || !frame->name)
        return false;
    function_at(&m->functions, frame->copy_address, &copy);
    if (add_demangled(out, copy) && !memmem(out->data, out->size, frame->name, strcspn(frame->name, "<")))
        out->size = 0;
    return out->size > 0;
}

/* `listed` is the symbol table's name for the function, or NULL. */
static void spell_function(bytes *function, const open_module *m, const debug_frame *frame, const char *listed)
{
    function->size = 0;
    const char *name = frame->scoped_name ? frame->scoped_name : frame->name;
    if (!add_demangled(function, frame->linkage_name) && !add_demangled(function, listed) &&
        !add_name_of_copy(function, m, frame))
        bytes_add(function, text_of(name && *name ? name : listed));
}

static void add_frame(resolver *r, const open_module *m, const debug_frame *frame, const char *listed)
{
    bytes *function = &r->functions[r->found.count];
    bytes *file = &r->files[r->found.count];
    spell_function(function, m, frame, listed);
    file->size = 0;
    if (frame->file && *frame->file != '/' && frame->folder && *frame->folder == '/')
        bytes_printf(file, "%s/", frame->folder);
    bytes_add(file, text_of(frame->file));
    if (function->size > 0)
        r->frames[r->found.count++] = (source_frame){limited(function), limited(file), frame->line};
}

const symbol *resolve(resolver *r, const site_record *module, uint64_t offset)
{
    r->found = (symbol){.state = SYMBOL_NONE, .frames = r->frames};
    if (module->kind != SITE_MODULE || module->line == MODULE_MADE_AT_RUN_TIME)
        return &r->found;
    const open_module *m = module_for(r, module);
    uint64_t address = offset;
    if (m->state != SYMBOL_NAMED ||
        (module->line == MODULE_FILE_OFFSETS && !elf_file_address(&m->files->binary, offset, &address))) {
        r->found.state = m->state != SYMBOL_NAMED ? m->state : SYMBOL_MISSING;
        return &r->found;
    }
    debug_frame frames[INLINE_LIMIT] = {{0}};
    uint32_t count = (uint32_t)max_u64(m->lines ? debug_info_frames(m->lines, address, frames) : 0, 1);
    const char *listed;
    const code_span *function = function_at(&m->functions, address, &listed);
    for (uint32_t i = 0; i < count; i++)
        add_frame(r, m, &frames[i], i == count - 1 ? listed : NULL);
    if (r->found.count > 0)
        r->found.state = SYMBOL_NAMED;
    else if (function)
        r->found.into_function = (uint32_t)(address - function->start);
    r->found.lacks_split_unit = r->found.count > 0 && frames[0].lacks_split_unit;
    return &r->found;
}

bool resolve_inlined(resolver *r, const site_record *module, uint64_t address, bytes *names)
{
    const open_module *m = module_for(r, module);
    debug_frame_list frames = {0};
    bytes name = {0};
    bool known = m->state == SYMBOL_NAMED && m->lines && debug_info_inlined(m->lines, address, &frames);
    vec_each (const debug_frame, frame, &frames) {
        spell_function(&name, m, frame, NULL);
        bytes_add(names, limited(&name));
        ztk_bytes_append(names, "", 1);
    }
    ztk_bytes_free(&name);
    vec_free(&frames);
    return known;
}

bool resolve_extent(resolver *r, const site_record *module, uint64_t offset, function_extent *out)
{
    const open_module *m = module->kind == SITE_MODULE ? module_for(r, module) : NULL;
    uint64_t address = offset;
    if (!m || (module->line == MODULE_FILE_OFFSETS && !elf_file_address(&m->files->binary, offset, &address)))
        return false;
    const code_span *listed = function_at(&m->functions, address, &(const char *){NULL});
    if (listed)
        *out = (function_extent){listed->start - address + offset, listed->end - address + offset, listed->start};
    return listed != NULL;
}

void resolver_close(resolver *r)
{
    if (!r)
        return;
    close_modules(r);
    for (size_t i = 0; i < INLINE_LIMIT; i++) {
        ztk_bytes_free(&r->functions[i]);
        ztk_bytes_free(&r->files[i]);
    }
    ztk_bytes_free(&r->key);
    free(r);
}
