#include "record/session/binary.h"

#include "preload/obstacles.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Every copy of the client leaves a note, by which other copies find it. Stripping leaves it in place. */
static bool has_client_note(Elf *file)
{
    static const char owner[] = "zonetick";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file, i, &segment); i++) {
        Elf_Type type = segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
        Elf_Data *notes = NULL;
        if (segment.p_type == PT_NOTE)
            notes = elf_getdata_rawchunk(file, (int64_t)segment.p_offset, segment.p_filesz, type);
        GElf_Nhdr note;
        size_t name;
        size_t description;
        for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &description)) > 0;) {
            if (note.n_namesz == sizeof owner && memcmp((char *)notes->d_buf + name, owner, sizeof owner) == 0)
                return true;
        }
    }
    return false;
}

/* *bits is 0 if it is no ELF file. Returns an errno value. */
static int read_elf(const char *path, unsigned *bits, bool *has_client)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(fd, ELF_C_READ, NULL);
    bool is_elf = file && elf_kind(file) == ELF_K_ELF;
    *bits = is_elf ? 32U * (unsigned)gelf_getclass(file) : 0;
    *has_client = is_elf && has_client_note(file);
    elf_end(file);
    close(fd);
    return 0;
}

bool file_has_client(const char *path)
{
    unsigned bits;
    bool has_client = false;
    return read_elf(path, &bits, &has_client) == 0 && has_client;
}

/* A line of ldd's is "NAME => PATH (ADDRESS)", "PATH (ADDRESS)" or "NAME => not found". */
static void weigh_library(char *line, binary_facts *facts)
{
    char *name = line + strspn(line, " \t");
    char *arrow = strstr(name, " => ");
    char *path = arrow ? arrow + 4 : name;
    char *address = strrchr(path, '(');
    if (arrow && strncmp(path, "not found", 9) == 0) {
        *arrow = '\0';
        facts->presence = CLIENT_NOT_LOADABLE;
        facts->library.size = 0;
        bytes_add(&facts->library, text_of(name));
    } else if (address && address > path && facts->presence == CLIENT_ABSENT) {
        address[-1] = '\0';
        if (file_has_client(path)) {
            facts->presence = CLIENT_IN_LIBRARY;
            bytes_add(&facts->library, text_of(path));
        }
    }
}

/* Only the loader knows where it would look, so it is asked. */
static void weigh_libraries(binary_facts *facts)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    char *words[] = {"env", "LC_ALL=C", "ldd", "--", facts->path.data, NULL};
    bool started = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *lines = fdopen(ends[0], "r");
    for (char line[8192]; lines && fgets(line, sizeof line, lines);)
        weigh_library(line, facts);
    if (lines)
        fclose(lines);
    else
        close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
}

bool binary_inspect(const char *program, binary_facts *facts, error *e)
{
    *facts = (binary_facts){0};
    char found[PATH_MAX];
    bool may_run = find_on_path(program, found);
    bytes_add(&facts->path, text_of(may_run ? found : program));
    const char *path = bytes_c_string(&facts->path);
    bool inside = false;
    int code = read_elf(path, &facts->bits, &inside);
    if (code)
        return fail(e, "cannot read %s: %s", path, strerror(code));
    if (facts->bits == 0)
        return fail(e, "%s is not a Linux binary; if it is a script, ask about the program that it starts", path);
    facts->privileged = may_run && obstacle_to_preloading(found) == UNRECORDED_PRIVILEGED;
    facts->presence = inside ? CLIENT_INSIDE : CLIENT_ABSENT;
    weigh_libraries(facts);
    return true;
}

void binary_facts_free(binary_facts *facts)
{
    ztk_bytes_free(&facts->path);
    ztk_bytes_free(&facts->library);
}
