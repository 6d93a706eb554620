/* Where a recording goes. It destroys no other recording, and is not thrown away because another has taken its name. */
#ifndef ZTK_RECORD_DESTINATION_H
#define ZTK_RECORD_DESTINATION_H

#include "base/output.h"
#include "record/observer.h"

/* Tells the other recorders of this machine that the path is spoken for, though no file may be there yet. False if one
 * of them has said so already. A process holds one such claim, until it makes another or ends. */
bool destination_claim(const char *path);

/* PROGRAM.ztk, or else the first of PROGRAM.2.ztk and so on that is free, which it claims. For the snapshots of a
 * flight recorder the later ones are PROGRAM-2.ztk and so on. */
const char *destination_default(const char *program, bool replace, bool for_snapshots, bytes *path);

/* As output_open, for a file that is written for a long time. */
bool destination_open(output_file *file, const char *path, bool replace, error *e);

/* As output_publish; but if a file that may not be replaced has appeared at the path, takes the next free name. */
bool destination_publish(output_file *file, const observer *tell, error *e);

/* The name to call it by afterwards. */
static inline const char *destination_name(const output_file *file, const char *asked)
{
    return file->replace ? asked : file->path.data;
}

/* Whether the path still leads to a published file, and that has the size which was written. If another file has taken
 * its place, ours is copied to the next free name, which the error gives. */
bool destination_verify(const output_file *file, uint64_t written_bytes, error *e);

#endif
