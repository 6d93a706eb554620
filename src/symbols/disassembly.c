#include "symbols/disassembly.h"

#ifdef CAPSTONE_LIBRARY

#include "base/loaded_library.h"
#include "symbols/locate.h"

#include <capstone.h>
#include <pthread.h>

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

#define CAPSTONE_FUNCTIONS(X) X(open) X(option) X(malloc) X(disasm_iter) X(free) X(close)

static struct {
#define CAPSTONE_MEMBER(name) __typeof__(cs_##name) *name##_;
    CAPSTONE_FUNCTIONS(CAPSTONE_MEMBER)
} cs;

/* Capstone fills in tables of its own as it is used, and takes no lock. */
static pthread_mutex_t using_capstone = PTHREAD_MUTEX_INITIALIZER;

static bool open_capstone(const elf_file *binary, csh *handle, error *e)
{
#define CAPSTONE_ROW(name) {"cs_" #name, (void *)&cs.name##_},
    if (!cs.close_ && !load_library(CAPSTONE_LIBRARY, (const loaded_function[]){CAPSTONE_FUNCTIONS(CAPSTONE_ROW){0}},
                                    "disassembly needs libcapstone", e))
        return false;
    GElf_Ehdr header;
    unsigned machine = gelf_getehdr(binary->elf, &header) ? header.e_machine : EM_NONE;
    cs_arch arch = machine == EM_AARCH64 ? CS_ARCH_ARM64 : CS_ARCH_X86;
    cs_mode mode = machine == EM_AARCH64 ? CS_MODE_ARM : machine == EM_386 ? CS_MODE_32 : CS_MODE_64;
    if ((machine != EM_AARCH64 && machine != EM_386 && machine != EM_X86_64) ||
        cs.open_(arch, mode, handle) != CS_ERR_OK)
        return fail(e, "only code for x86 and ARM64 can be disassembled");
    cs.option_(*handle, CS_OPT_SKIPDATA, CS_OPT_ON);
    return true;
}

/* A call or a jump to another function gets that one's name. */
static void add_target(bytes *words, resolver *r, const site_record *module, const function_extent *own,
                       const cs_insn *instruction)
{
    char *rest;
    uint64_t address = strtoull(instruction->op_str + (*instruction->op_str == '#'), &rest, 16);
    uint64_t offset = address - own->address + own->start;
    function_extent other;
    if (*rest || !strchr("bcj", *instruction->mnemonic) || !resolve_extent(r, module, offset, &other) ||
        other.start != offset)
        return;
    const symbol *found = resolve(r, module, offset);
    if (found->count == 0)
        return;
    bytes_printf(words, "  ; ");
    bytes_add(words, found->frames[found->count - 1].function);
}

static bool list_function(resolver *r, const site_record *module, const elf_file *binary, const function_extent *own,
                          instruction_handler *handle, void *context, error *e)
{
    text code = elf_file_code(binary, own->address, own->end - own->start);
    csh capstone = 0;
    if (code.size == 0)
        return fail(e, "%s has no code for it", module->file.data);
    if (!open_capstone(binary, &capstone, e))
        return false;
    cs_insn *next = cs.malloc_(capstone);
    const uint8_t *at = (const uint8_t *)code.data;
    bytes words = {0};
    for (uint64_t address = own->address; next && cs.disasm_iter_(capstone, &at, &code.size, &address, next);) {
        words.size = 0;
        bytes_printf(&words, "%-7s %s", next->mnemonic, next->op_str);
        add_target(&words, r, module, own, next);
        handle(context, next->address - own->address + own->start, next->address, next->size, bytes_text(&words));
        /* Where instructions differ in length, all after an unknown one would be read from the wrong places. */
        if (next->id == 0 && next->size == 1) {
            fail(e, "this capstone does not know the instruction at 0x%llx, so the listing ends there",
                 (unsigned long long)next->address);
            break;
        }
    }
    bool whole = next && (next->id != 0 || next->size != 1);
    ztk_bytes_free(&words);
    if (next)
        cs.free_(next, 1);
    cs.close_(&capstone);
    return whole;
}

bool disassemble(resolver *r, const site_record *module, uint64_t offset, instruction_handler *handle, void *context,
                 error *e)
{
    module_files files;
    function_extent own;
    symbol_state state = locate_module(&(symbol_search){0}, text_of(module->file.data).data,
                                       text_of(module->function.data).data, &files);
    bool done = false;
    pthread_mutex_lock(&using_capstone);
    if (!files.binary.elf)
        fail(e, "%s %s; put that build there, or its folder in " DEBUG_PATH_VARIABLE, text_of(module->file.data).data,
             state == SYMBOL_MISMATCHED ? "is not the build that ran" : "was not found");
    else if (!resolve_extent(r, module, offset, &own))
        fail(e, "%s has no symbol that tells where the function begins", module->file.data);
    else
        done = list_function(r, module, &files.binary, &own, handle, context, e);
    pthread_mutex_unlock(&using_capstone);
    close_module_files(&files);
    return done;
}

#else

bool disassemble(resolver *r, const site_record *module, uint64_t offset, instruction_handler *handle, void *context,
                 error *e)
{
    (void)r, (void)module, (void)offset, (void)handle, (void)context;
    return fail(e, "this zonetick was built without capstone; install libcapstone-dev, and build it again");
}

#endif
