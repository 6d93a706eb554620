/* For the tools: a file that takes no folder, and lives in memory. */
#ifndef ZTK_PLATFORM_MEMORY_FILE_H
#define ZTK_PLATFORM_MEMORY_FILE_H

/* The name is only a label. The descriptor is closed by exec. -1, with errno set, on failure. */
int memory_file_open(const char *name);

#endif
