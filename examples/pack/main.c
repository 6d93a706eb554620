/* pack FOLDER [OUTPUT-FOLDER]: compresses every file under a folder with zstd, on a pool of threads.
 * Without an output folder it writes nothing, and only tells how small the files would be. */
#include "queue.h"
#include "squeeze.h"

#include <zonetick.h>

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WORKERS = 16, PATH_BYTES = 4096 };

static const char *input_folder, *output_folder;
static struct stat output_status;
static queue files = QUEUE_INIT;
static _Atomic uint64_t packed, skipped, bytes_in, bytes_out;

static void skip(const char *path)
{
    fprintf(stderr, "pack: skipping %s: %s\n", path, strerror(errno));
    ZTK_MESSAGEF("skipped %s", path);
    skipped++;
}

static const char *output_path(const char *path, const char *suffix, char space[PATH_BYTES])
{
    snprintf(space, PATH_BYTES, "%s/%s%s", output_folder, path + strlen(input_folder), suffix);
    return space;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "(no extension)";
}

static bool pack_file(squeezer *s, const char *path)
{
    ZTK_FUNCTION();
    ZTK_TEXTF("%s", extension_of(path));
    char space[PATH_BYTES];
    uint64_t before = s->bytes_in;
    FILE *from = fopen(path, "rb");
    FILE *to = from && output_folder ? fopen(output_path(path, ".zst", space), "wbx") : NULL;
    bool done = from && (to || !output_folder) && squeeze(s, from, to);
    if (to && fclose(to) != 0)
        done = false;
    if (!done)
        skip(path);
    if (from)
        fclose(from);
    ZTK_VALUE("bytes", s->bytes_in - before);
    return done;
}

static void *work(void *name)
{
    ZTK_THREAD_NAME(name);
    squeezer *s = calloc(1, sizeof *s);
    if (!s || !(s->zstd = ZSTD_createCCtx()))
        abort();
    for (char *path; (path = queue_take(&files)); free(path))
        packed += pack_file(s, path);
    bytes_in += s->bytes_in;
    bytes_out += s->bytes_out;
    ZSTD_freeCCtx(s->zstd);
    free(s);
    return NULL;
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    char space[PATH_BYTES];
    if (kind == FTW_D && output_folder && status->st_dev == output_status.st_dev &&
        status->st_ino == output_status.st_ino)
        return FTW_SKIP_SUBTREE;
    if (kind == FTW_D && output_folder && place->level > 0)
        mkdir(output_path(path, "", space), 0777);
    if (kind == FTW_DNR || kind == FTW_NS)
        skip(path);
    char *copy = kind == FTW_F && S_ISREG(status->st_mode) ? strdup(path) : NULL;
    if (copy)
        queue_put(&files, copy);
    return FTW_CONTINUE;
}

static bool list_files(void)
{
    ZTK_FUNCTION();
    return nftw(input_folder, visit, 32, FTW_PHYS | FTW_ACTIONRETVAL) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: pack FOLDER [OUTPUT-FOLDER]\n");
        return 2;
    }
    char *resolved = realpath(argv[1], NULL);
    input_folder = resolved;
    output_folder = argv[2];
    if (!resolved || (output_folder && (mkdir(output_folder, 0777) != 0 || stat(output_folder, &output_status) != 0))) {
        fprintf(stderr, "pack: %s: %s\n", resolved ? output_folder : argv[1], strerror(errno));
        return 1;
    }

    static char names[MOST_WORKERS][16];
    pthread_t workers[MOST_WORKERS];
    int count = 0;
    for (long cores = sysconf(_SC_NPROCESSORS_ONLN); count < MOST_WORKERS && (count < 2 || count < cores); count++) {
        snprintf(names[count], sizeof names[count], "packer %d", count + 1);
        if (pthread_create(&workers[count], NULL, work, names[count]) != 0)
            abort();
    }
    if (!list_files())
        skip(input_folder);
    queue_close(&files);
    for (int i = 0; i < count; i++)
        pthread_join(workers[i], NULL);

    printf("packed %" PRIu64 " files, from %" PRIu64 " bytes to %" PRIu64 "\n", packed, bytes_in, bytes_out);
    free(resolved);
    return skipped > 0;
}
