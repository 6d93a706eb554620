/* Windows: call stacks, from the tables that exceptions are unwound by, and modules, from their PE headers. */
#include "platform/stacks.h"
#include "platform/win32.h"

#if ON_X86_64

/* Moves to the caller. Code without a table, such as a JIT's, ends the stack. */
static bool unwind_once(CONTEXT *context)
{
    DWORD64 base = 0;
    DWORD64 frame = 0;
    DWORD64 stack = context->Rsp;
    void *handler_data = NULL;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(context->Rip, &base, NULL);
    if (function)
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context->Rip, function, context, &handler_data, &frame, NULL);
    return context->Rsp > stack && context->Rip != 0;
}

/* Compilers differ in which part of a frame they give as its address, so any will do. */
OUT_OF_LINE size_t ztk_os_unwind(const void *frame, uintptr_t *addresses, size_t limit)
{
    CONTEXT context;
    RtlCaptureContext(&context);
    size_t count = 0;
    while (count < limit && unwind_once(&context)) {
        if (context.Rsp > (uintptr_t)frame)
            addresses[count++] = context.Rip;
    }
    return count;
}

#else

OUT_OF_LINE size_t ztk_os_unwind(const void *frame, uintptr_t *addresses, size_t limit)
{
    enum { MOST_OWN_FRAMES = 8, MOST_FRAMES = 128 + MOST_OWN_FRAMES };
    void *found[MOST_FRAMES];
    size_t wanted = limit + MOST_OWN_FRAMES;
    size_t total = RtlCaptureStackBackTrace(0, wanted < MOST_FRAMES ? (DWORD)wanted : MOST_FRAMES, found, NULL);
    size_t count = 0;
    for (size_t i = 0; i < total && count < limit; i++) {
        if (count > 0 || found[i] == RETURN_ADDRESS_IN(frame))
            addresses[count++] = (uintptr_t)found[i];
    }
    return count;
}

#endif

/* Frame pointers form no chain on x64. */
size_t ztk_os_walk_frames(const void *frame, uintptr_t *addresses, size_t limit)
{
    return ztk_os_unwind(frame, addresses, limit);
}

void ztk_os_prepare_unwinder(void) {}

uintptr_t ztk_os_module_base(uintptr_t address)
{
    return (uintptr_t)ztk_win32_module_at(address);
}

/* The GUID and the age that the module shares with its PDB file. They follow the four letters of a CodeView record. */
static void find_build_id(const char *base, const IMAGE_OPTIONAL_HEADER *image, os_module *module)
{
    enum { LETTERS = 4, GUID_AND_AGE_BYTES = 20 };
    IMAGE_DATA_DIRECTORY list = image->DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
    if (image->NumberOfRvaAndSizes <= IMAGE_DIRECTORY_ENTRY_DEBUG ||
        (uint64_t)list.VirtualAddress + list.Size > image->SizeOfImage)
        return;
    const IMAGE_DEBUG_DIRECTORY *entries = (const void *)(base + list.VirtualAddress);
    for (size_t i = 0; i < list.Size / sizeof *entries; i++) {
        DWORD at = entries[i].AddressOfRawData;
        if (entries[i].Type == IMAGE_DEBUG_TYPE_CODEVIEW && at <= image->SizeOfImage - LETTERS - GUID_AND_AGE_BYTES &&
            memcmp(base + at, "RSDS", LETTERS) == 0) {
            module->build_id = base + at + LETTERS;
            module->build_id_size = GUID_AND_AGE_BYTES;
        }
    }
}

/* With the section of code that holds the address, or the first one for 0. Offsets count from the module's base. */
static bool describe_module(HMODULE handle, uintptr_t address, os_module *module)
{
    const char *base = (const char *)handle;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + ((const IMAGE_DOS_HEADER *)handle)->e_lfanew);
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
    *module = (os_module){.bias = (uintptr_t)base,
                          .name = "",
                          .base = (uintptr_t)base,
                          .mapped_size = headers->OptionalHeader.SizeOfImage,
                          .permanent = handle == GetModuleHandleW(NULL)};
    find_build_id(base, &headers->OptionalHeader, module);
    for (size_t i = 0; i < headers->FileHeader.NumberOfSections; i++) {
        if (!(sections[i].Characteristics & IMAGE_SCN_MEM_EXECUTE))
            continue;
        const char *code = base + sections[i].VirtualAddress;
        module->start = (uintptr_t)code;
        module->size = sections[i].Misc.VirtualSize;
        if (!module->first_code) {
            module->first_code = code;
            module->first_code_size = module->size;
        }
        if (address == 0 || address - module->start < module->size)
            return true;
    }
    return false;
}

bool ztk_os_module_at(uintptr_t address, os_module *module)
{
    HMODULE handle = ztk_win32_module_at(address);
    return handle && describe_module(handle, address, module);
}

bool ztk_os_program_module(os_module *module)
{
    return describe_module(GetModuleHandleW(NULL), 0, module);
}

/* With forward slashes, which Windows takes too, so that a reader on any system finds the file's name in it. */
void ztk_os_module_path(const os_module *module, char *path, size_t capacity)
{
    DWORD saved = GetLastError();
    wchar_t wide[1024] = {0};
    GetModuleFileNameW(ztk_win32_module_at(module->base), wide, sizeof wide / sizeof *wide - 1);
    ztk_win32_copy_name(path, capacity, wide);
    for (char *at = path; (at = strchr(at, '\\')) != NULL;)
        *at = '/';
    SetLastError(saved);
}
