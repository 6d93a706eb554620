#include "symbols/elf_file.h"

#include "platform/clock.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static bool next_code_segment(const elf_file *f, int *index, GElf_Phdr *segment)
{
    while (gelf_getphdr(f->elf, (*index)++, segment)) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            return true;
    }
    return false;
}

static void identify(elf_file *f)
{
    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(f->elf, &build_id);
    GElf_Phdr segment;
    if (size > 0) {
        ztk_identity_of_build(build_id, (size_t)size, f->identity);
    } else if (next_code_segment(f, &(int){0}, &segment) && segment.p_filesz > 0) {
        const Elf_Data *code = elf_getdata_rawchunk(f->elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        if (code)
            ztk_identity_of_code(code->d_buf, code->d_size, f->identity);
    }
}

static Elf *own_vdso(void)
{
    ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    return header ? elf_memory((char *)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) : NULL;
}

bool elf_file_open(elf_file *f, const char *path)
{
    *f = (elf_file){.fd = -1};
    elf_version(EV_CURRENT);
    struct stat status;
    if (strcmp(path, VDSO_NAME) == 0 || strcmp(path, "linux-vdso.so.1") == 0) {
        f->elf = own_vdso();
    } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        f->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
        f->inode = status.st_ino;
        f->modified_wall_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
        f->elf = f->fd >= 0 ? elf_begin(f->fd, ELF_C_READ, NULL) : NULL;
    }
    if (f->elf && elf_kind(f->elf) == ELF_K_ELF) {
        identify(f);
        return true;
    }
    elf_end(f->elf);
    if (f->fd >= 0)
        close(f->fd);
    *f = (elf_file){0};
    return false;
}

bool elf_file_address(const elf_file *f, uint64_t file_offset, uint64_t *address)
{
    GElf_Phdr segment;
    for (int index = 0; f->elf && next_code_segment(f, &index, &segment);) {
        if (file_offset - segment.p_offset < segment.p_filesz) {
            *address = file_offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

text elf_file_code(const elf_file *f, uint64_t address, uint64_t size)
{
    GElf_Phdr segment;
    for (int index = 0; f->elf && next_code_segment(f, &index, &segment);) {
        uint64_t at = address - segment.p_vaddr;
        const Elf_Data *code = at < segment.p_filesz && size <= segment.p_filesz - at
                                   ? elf_getdata_rawchunk(f->elf, (int64_t)(segment.p_offset + at), size, ELF_T_BYTE)
                                   : NULL;
        if (code)
            return (text){code->d_buf, code->d_size};
    }
    return text_of("");
}

void elf_file_let_go(elf_file *f)
{
    if (f->elf && f->fd >= 0) {
        elf_cntl(f->elf, ELF_C_FDDONE);
        close(f->fd);
        f->fd = -1;
    }
}

void elf_file_close(elf_file *f)
{
    elf_file_let_go(f);
    elf_end(f->elf);
    vec_each (void *, block, &f->blocks)
        free(*block);
    vec_free(&f->blocks);
    *f = (elf_file){0};
}
