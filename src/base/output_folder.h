/* A folder of files that takes its name only once it is whole. */
#ifndef ZTK_BASE_OUTPUT_FOLDER_H
#define ZTK_BASE_OUTPUT_FOLDER_H

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    int fd;
    bool replace;
    bool (*is_ours)(const char *file_name);
    bytes path, temporary;
} output_folder;

/* An empty folder may be there already. With `replace`, so may one whose files are all ours; no other is touched. */
bool output_folder_open(output_folder *folder, const char *path, bool replace, bool (*is_ours)(const char *file_name),
                        char *const *sources, error *e);
bool output_folder_commit(output_folder *folder, error *e);

/* If it was not committed, nothing is left of it. Call it also after a failure to open. */
void output_folder_close(output_folder *folder);

#endif
