#include "symbols/sections.h"

#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2, XZ_STEP_BYTES = 64 << 10, XZ_LIMIT_BYTES = 1 << 30 };

static const char *name_of(const elf_file *f, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(f->elf, &names) == 0 && gelf_getshdr(section, header)
                           ? elf_strptr(f->elf, names, header->sh_name)
                           : NULL;
    return name && header->sh_type != SHT_NOBITS ? name : "";
}

Elf_Scn *section_named(const elf_file *f, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    while (f->elf && (section = elf_nextscn(f->elf, section)) && strcmp(name_of(f, section, header), name) != 0) {
    }
    return section;
}

/* The file takes the block over. libdw reads the raw data or the converted, depending on its version. */
static void replace_contents(elf_file *f, Elf_Scn *section, void *block, size_t size)
{
    *vec_add(&f->blocks) = block;
    Elf_Data *forms[] = {elf_rawdata(section, NULL), NULL};
    forms[1] = elf_getdata(section, NULL);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (forms[i])
            *forms[i] = (Elf_Data){block, ELF_T_BYTE, EV_CURRENT, size, 0, 1};
    }
}

static void unpack(elf_file *f, Elf_Scn *section, GElf_Shdr *header)
{
    GElf_Chdr packing;
    if (!(header->sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section, &packing))
        return;
    if (packing.ch_type != COMPRESSED_BY_ZSTD) {
        elf_compress(section, 0, 0);
        return;
    }
    const Elf_Data *packed = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(f->elf, ELF_T_CHDR, 1, EV_CURRENT);
    void *block = malloc(packing.ch_size);
    if (!block || ZSTD_decompress(block, packing.ch_size, (const char *)packed->d_buf + skipped,
                                  packed->d_size - skipped) != packing.ch_size) {
        free(block);
        return;
    }
    replace_contents(f, section, block, packing.ch_size);
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, header);
}

text section_contents(elf_file *f, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = section_named(f, name, &header);
    if (section)
        unpack(f, section, &header);
    const Elf_Data *data = section && gelf_getshdr(section, &header) && !(header.sh_flags & SHF_COMPRESSED)
                               ? elf_getdata(section, NULL)
                               : NULL;
    return data && data->d_buf ? (text){data->d_buf, data->d_size} : text_of("");
}

void unpack_debug_sections(elf_file *f)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; f->elf && (section = elf_nextscn(f->elf, section));) {
        if (strncmp(name_of(f, section, &header), ".debug_", strlen(".debug_")) == 0)
            unpack(f, section, &header);
    }
}

void pad_section(elf_file *f, const char *name, size_t spare)
{
    text contents = section_contents(f, name);
    if (contents.size > 0)
        replace_contents(f, section_named(f, name, &(GElf_Shdr){0}),
                         memcpy(ztk_heap_zeroed(contents.size + spare), contents.data, contents.size), contents.size);
}

Elf *open_embedded_symbols(elf_file *f)
{
    text packed = section_contents(f, ".gnu_debugdata");
    lzma_stream xz = {.next_in = (const uint8_t *)packed.data, .avail_in = packed.size};
    if (packed.size == 0 || lzma_stream_decoder(&xz, XZ_LIMIT_BYTES, 0) != LZMA_OK)
        return NULL;
    VEC(uint8_t) image = {0};
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK && xz.total_out < XZ_LIMIT_BYTES) {
        vec_reserve(&image, xz.total_out + XZ_STEP_BYTES);
        xz.next_out = image.items + xz.total_out;
        xz.avail_out = XZ_STEP_BYTES;
        result = lzma_code(&xz, LZMA_FINISH);
    }
    *vec_add(&f->blocks) = image.items;
    Elf *elf = result == LZMA_STREAM_END ? elf_memory((char *)image.items, xz.total_out) : NULL;
    lzma_end(&xz);
    return elf;
}

static bool add_section(Elf *elf, size_t name_offset, GElf_Word type, text contents)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    union {
        const char *given;
        void *only_read;
    } buffer = {contents.data};
    if (data)
        *data = (Elf_Data){buffer.only_read, ELF_T_BYTE, EV_CURRENT, contents.size, 0, 1};
    return data && gelf_update_shdr(section, &(GElf_Shdr){.sh_name = (GElf_Word)name_offset, .sh_type = type});
}

int write_sections(const elf_file *model, const named_section *sections, size_t count)
{
    int fd = memfd_create("sections", MFD_CLOEXEC);
    Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_WRITE, NULL) : NULL;
    GElf_Ehdr header = {0};
    bool sound = elf && gelf_getehdr(model->elf, &header) && gelf_newehdr(elf, gelf_getclass(model->elf));
    bytes names = {0};
    ztk_bytes_append(&names, "", 1);
    for (size_t i = 0; sound && i < count; i++) {
        sound = add_section(elf, names.size, SHT_PROGBITS, sections[i].contents);
        ztk_bytes_append(&names, sections[i].name, strlen(sections[i].name) + 1);
    }
    header.e_phoff = header.e_phnum = 0;
    header.e_shstrndx = (GElf_Half)(count + 1);
    sound = sound && add_section(elf, 0, SHT_STRTAB, bytes_text(&names)) && gelf_update_ehdr(elf, &header) &&
            elf_update(elf, ELF_C_WRITE) >= 0;
    elf_end(elf);
    ztk_bytes_free(&names);
    if (!sound && fd >= 0)
        close(fd);
    return sound ? fd : -1;
}
