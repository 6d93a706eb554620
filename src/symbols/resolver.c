#include "symbols/resolver.h"

#include "symbols/debug_info.h"
#include "symbols/locate.h"
#include "symbols/spans.h"

/* A build runs thousands of programs. Past this many, all are closed, to be opened again as they are needed. */
enum { OPEN_MODULE_LIMIT = 512 };

/* The C++ ABI's own, whose header is not C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

typedef struct {
    symbol_state state;
    elf_file binary, debug;
    debug_info *lines;
    VEC(const char *) names;
    code_spans functions;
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

/* Of a function's aliases, the one that people call it by is not local, and has the fewest underscores before it. */
static uint32_t rank_of(const GElf_Sym *entry, const char *name)
{
    return (GELF_ST_BIND(entry->st_info) != STB_LOCAL ? 16U : 8U) - (uint32_t)min_u64(strspn(name, "_"), 4);
}

static void read_symbol_tables(open_module *m, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        Elf_Data *table =
            header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
        GElf_Sym entry;
        for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
            int type = GELF_ST_TYPE(entry.st_info);
            const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_shndx == SHN_UNDEF || entry.st_size == 0 ||
                !name || !*name)
                continue;
            *vec_add(&m->functions) =
                (code_span){entry.st_value, entry.st_value + entry.st_size, m->names.count, rank_of(&entry, name)};
            *vec_add(&m->names) = name;
        }
    }
}

static void close_modules(resolver *r)
{
    vec_each (open_module, m, &r->modules) {
        debug_info_close(m->lines);
        elf_file_close(&m->binary);
        elf_file_close(&m->debug);
        vec_free(&m->names);
        vec_free(&m->functions);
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
    m->state = locate_module(&r->search, identity + site->function.size + 1, identity, &m->binary, &m->debug);
    m->lines = debug_info_open(&m->debug);
    if (!m->lines)
        m->lines = debug_info_open(&m->binary);
    read_symbol_tables(m, m->debug.elf);
    read_symbol_tables(m, m->binary.elf);
    code_spans_sort(&m->functions);
    /* So that the segments are read while the file is open. */
    elf_file_address(&m->binary, 0, &(uint64_t){0});
    elf_file_let_go(&m->binary);
    elf_file_let_go(&m->debug);
    return m;
}

/* What follows a dot marks a part or a copy that the compiler made, as in .cold, and what follows @ a version. */
static bool add_demangled(bytes *out, const char *name)
{
    if (!name || strncmp(name, "_Z", 2) != 0)
        return false;
    char *bare = strndup(name, strcspn(name, ".@"));
    char *plain = bare ? __cxa_demangle(bare, NULL, NULL, &(int){0}) : NULL;
    bytes_add(out, text_of(plain));
    free(plain);
    free(bare);
    return out->size > 0;
}

static text limited(const bytes *b)
{
    return (text){bytes_text(b).data, (size_t)min_u64(b->size, TEXT_LIMIT)};
}

/* So that a function has one name, inlined or not. A linker may have folded that copy into another function. */
static bool add_name_of_copy(bytes *out, const open_module *m, const debug_frame *frame)
{
    const code_span *copy = frame->copy_address ? code_span_at(&m->functions, frame->copy_address) : NULL;
    if (copy && add_demangled(out, m->names.items[copy->owner]) &&
        !memmem(out->data, out->size, frame->name, strcspn(frame->name, "<")))
        out->size = 0;
    return out->size > 0;
}

/* `listed` is the symbol table's name for the function, or NULL. */
static void add_frame(resolver *r, const open_module *m, const debug_frame *frame, const char *listed)
{
    bytes *function = &r->functions[r->found.count];
    bytes *file = &r->files[r->found.count];
    function->size = file->size = 0;
    const char *name = frame->scoped_name ? frame->scoped_name : frame->name;
    if (!add_demangled(function, frame->linkage_name) && !add_demangled(function, listed) &&
        !add_name_of_copy(function, m, frame))
        bytes_add(function, text_of(name && *name ? name : listed));
    if (frame->file && *frame->file != '/' && frame->folder && *frame->folder == '/')
        bytes_printf(file, "%s/", frame->folder);
    bytes_add(file, text_of(frame->file));
    if (function->size > 0)
        r->frames[r->found.count++] = (source_frame){limited(function), limited(file), frame->line};
}

const symbol *resolve(resolver *r, const site_record *module, uint64_t offset)
{
    r->found = (symbol){SYMBOL_NONE, 0, r->frames};
    if (module->kind != SITE_MODULE)
        return &r->found;
    const open_module *m = module_for(r, module);
    uint64_t address = offset;
    if (m->state != SYMBOL_NAMED ||
        (module->line == MODULE_FILE_OFFSETS && !elf_file_address(&m->binary, offset, &address))) {
        r->found.state = m->state != SYMBOL_NAMED ? m->state : SYMBOL_MISSING;
        return &r->found;
    }
    debug_frame frames[INLINE_LIMIT] = {{0}};
    uint32_t count = (uint32_t)max_u64(m->lines ? debug_info_frames(m->lines, address, frames) : 0, 1);
    const code_span *listed = code_span_at(&m->functions, address);
    for (uint32_t i = 0; i < count; i++)
        add_frame(r, m, &frames[i], listed && i == count - 1 ? m->names.items[listed->owner] : NULL);
    if (r->found.count > 0)
        r->found.state = SYMBOL_NAMED;
    return &r->found;
}

bool resolve_extent(resolver *r, const site_record *module, uint64_t offset, function_extent *out)
{
    const open_module *m = module->kind == SITE_MODULE ? module_for(r, module) : NULL;
    uint64_t address = offset;
    if (!m || (module->line == MODULE_FILE_OFFSETS && !elf_file_address(&m->binary, offset, &address)))
        return false;
    const code_span *listed = code_span_at(&m->functions, address);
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
