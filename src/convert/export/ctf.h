/* A trace as a CTF 1.8 folder. */
#ifndef ZTK_CONVERT_EXPORT_CTF_H
#define ZTK_CONVERT_EXPORT_CTF_H

#include "convert/export/formats.h"

int export_ctf(const export_job *job);
bool ctf_writes_file(const char *name);

#endif
