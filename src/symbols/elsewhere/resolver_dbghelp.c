/* The resolver on Windows. It takes names only from a PDB file whose GUID and age are the module's identity.
 *
 * To DbgHelp each module is a process of its own, in which it lies at MODULE_BASE. */
#include "base/paths.h"
#include "platform/tools/win32_tools.h"
#include "symbols/resolver.h"

#include <dbghelp.h>

#define MODULE_BASE UINT64_C(0x10000000)
enum { MODULE_BYTES = 0x7FFF0000, OPEN_MODULE_LIMIT = 512 };

typedef struct {
    symbol_state state;
} open_module;

struct resolver {
    bytes folders, key;
    intern_table keys;
    VEC(open_module *) modules;
    bytes functions[INLINE_LIMIT], files[INLINE_LIMIT];
    source_frame frames[INLINE_LIMIT];
    symbol found;
};

/* DbgHelp serves one thread at a time. */
static SRWLOCK lock = SRWLOCK_INIT;

/* MinGW does not declare these. */
static struct {
    DWORD(WINAPI *count)(HANDLE, DWORD64);
    BOOL(WINAPI *first)(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD *, DWORD *);
    BOOL(WINAPI *function)(HANDLE, DWORD64, ULONG, DWORD64 *, SYMBOL_INFO *);
    BOOL(WINAPI *line)(HANDLE, DWORD64, ULONG, DWORD64, DWORD *, IMAGEHLP_LINE64 *);
} inlined;

static void find_function(void *pointer, const char *name)
{
    FARPROC address = GetProcAddress(GetModuleHandleA("dbghelp.dll"), name);
    memcpy(pointer, (const void *)&address, sizeof address);
}

resolver *resolver_open(symbol_search search)
{
    resolver *r = NEW(resolver);
    const char *variable = getenv(DEBUG_PATH_VARIABLE);
    bytes_printf(&r->folders, "%s;%s", search.folders ? search.folders : "", variable ? variable : "");
    AcquireSRWLockExclusive(&lock);
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS | SYMOPT_FAIL_CRITICAL_ERRORS |
                  SYMOPT_NO_PROMPTS | SYMOPT_IGNORE_NT_SYMPATH);
    find_function((void *)&inlined.count, "SymAddrIncludeInlineTrace");
    find_function((void *)&inlined.first, "SymQueryInlineTrace");
    find_function((void *)&inlined.function, "SymFromInlineContext");
    find_function((void *)&inlined.line, "SymGetLineFromInlineContext");
    ReleaseSRWLockExclusive(&lock);
    return r;
}

/* Loads the binary at that path, and keeps it if its PDB file is the right one. */
static symbol_state try_binary(open_module *m, const char *path, const char *folders, text identity)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !SymInitialize(m, folders, FALSE))
        return SYMBOL_MISSING;
    SymLoadModuleEx(m, NULL, path, NULL, MODULE_BASE, MODULE_BYTES, NULL, 0);
    IMAGEHLP_MODULE64 info = {.SizeOfStruct = sizeof info};
    bool has_names = SymGetModuleInfo64(m, MODULE_BASE, &info) && info.SymType == SymPdb && !info.PdbUnmatched;
    struct {
        GUID guid;
        DWORD age;
    } build = {info.PdbSig70, info.PdbAge};
    char found[IDENTITY_BYTES];
    ztk_identity_of_build(&build, sizeof build, found);
    if (has_names && text_equal(text_of(found), identity))
        return SYMBOL_NAMED;
    SymCleanup(m);
    return has_names ? SYMBOL_MISMATCHED : SYMBOL_MISSING;
}

/* The binary is looked for at its path and in the folders; its PDB file where the binary says, beside it, and in the
 * folders. */
static void load_module(const resolver *r, open_module *m, text identity, const char *path)
{
    /* Two separators at the start name another machine, which a trace must not make us call. */
    bool local = strspn(path, "/\\") < 2 && !strpbrk(path, "*;");
    bytes place = {0};
    bytes folders = {0};
    bytes_printf(&folders, "%s;%s", local ? folder_name(path, &place) : "", r->folders.data);
    m->state = SYMBOL_MISSING;
    char *list = strndup(folders.data, folders.size);
    char *rest = list;
    text name = last_part_of_path(text_of(path));
    for (const char *folder; m->state != SYMBOL_NAMED && (folder = strsep(&rest, ";"));) {
        place.size = 0;
        bytes_printf(&place, "%s/%.*s", folder, (int)name.size, name.data);
        symbol_state state = *folder ? try_binary(m, place.data, folders.data, identity) : SYMBOL_MISSING;
        m->state = state == SYMBOL_MISSING ? m->state : state;
    }
    free(list);
    ztk_bytes_free(&place);
    ztk_bytes_free(&folders);
}

static void close_modules(resolver *r)
{
    vec_each (open_module *, m, &r->modules) {
        if ((*m)->state == SYMBOL_NAMED)
            SymCleanup(*m);
        free(*m);
    }
    vec_free(&r->modules);
    ztk_intern_free(&r->keys);
}

static open_module *module_for(resolver *r, const site_record *site)
{
    r->key.size = 0;
    bytes_add(&r->key, site->function);
    ztk_bytes_append(&r->key, "", 1);
    bytes_add(&r->key, site->file);
    uint32_t known = ztk_intern_find(&r->keys, bytes_text(&r->key));
    if (known)
        return r->modules.items[known - 1];
    if (r->modules.count == OPEN_MODULE_LIMIT)
        close_modules(r);
    ztk_intern(&r->keys, bytes_text(&r->key));
    open_module *m = *vec_add(&r->modules) = NEW(open_module);
    load_module(r, m, site->function, bytes_c_string(&r->key) + site->function.size + 1);
    return m;
}

/* With no context, the function that holds the address. */
static void add_frame(resolver *r, open_module *m, uint64_t address, const DWORD *context)
{
    SYMBOL_INFO_PACKAGE named = {.si = {.SizeOfStruct = sizeof(SYMBOL_INFO), .MaxNameLen = MAX_SYM_NAME}};
    IMAGEHLP_LINE64 line = {.SizeOfStruct = sizeof line};
    DWORD64 distance = 0;
    bool has_name = context ? inlined.function(m, address, *context, &distance, &named.si)
                            : SymFromAddr(m, address, &distance, &named.si);
    /* Otherwise it is only the nearest symbol before the address. */
    if (!has_name || (!context && named.si.Size > 0 && distance >= named.si.Size))
        return;
    bool has_line = context ? inlined.line(m, address, *context, MODULE_BASE, &(DWORD){0}, &line)
                            : SymGetLineFromAddr64(m, address, &(DWORD){0}, &line);
    bytes *function = &r->functions[r->found.count];
    bytes *file = &r->files[r->found.count];
    function->size = file->size = 0;
    bytes_add(function, text_of(named.si.Name));
    bytes_add(file, text_of(has_line ? line.FileName : ""));
    r->frames[r->found.count++] =
        (source_frame){bytes_text(function), bytes_text(file), has_line ? line.LineNumber : 0};
}

static void add_frames(resolver *r, open_module *m, uint64_t address)
{
    DWORD count = inlined.count && inlined.first && inlined.function && inlined.line ? inlined.count(m, address) : 0;
    DWORD context;
    if (count > 0 && inlined.first(m, address, 0, address, address, &context, &(DWORD){0})) {
        for (DWORD i = 0; i < count && i < INLINE_LIMIT - 1; i++, context++)
            add_frame(r, m, address, &context);
    }
    add_frame(r, m, address, NULL);
}

const symbol *resolve(resolver *r, const site_record *module, uint64_t offset)
{
    r->found = (symbol){.state = SYMBOL_NONE, .frames = r->frames};
    if (module->kind != SITE_MODULE)
        return &r->found;
    AcquireSRWLockExclusive(&lock);
    open_module *m = module_for(r, module);
    if (m->state == SYMBOL_NAMED)
        add_frames(r, m, MODULE_BASE + offset);
    ReleaseSRWLockExclusive(&lock);
    if (m->state != SYMBOL_NAMED || r->found.count > 0)
        r->found.state = m->state;
    return &r->found;
}

void resolver_close(resolver *r)
{
    if (!r)
        return;
    AcquireSRWLockExclusive(&lock);
    close_modules(r);
    ReleaseSRWLockExclusive(&lock);
    for (size_t i = 0; i < INLINE_LIMIT; i++) {
        ztk_bytes_free(&r->functions[i]);
        ztk_bytes_free(&r->files[i]);
    }
    ztk_bytes_free(&r->folders);
    ztk_bytes_free(&r->key);
    free(r);
}
