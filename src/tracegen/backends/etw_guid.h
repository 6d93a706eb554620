/* The GUID that Windows' tools derive from a provider's name. */
#ifndef ZTK_TRACEGEN_BACKENDS_ETW_GUID_H
#define ZTK_TRACEGEN_BACKENDS_ETW_GUID_H

#include <stdint.h>

enum { GUID_BYTES = 16 };

/* The name is ASCII. The bytes are those of a GUID in memory, whose first three numbers are little-endian. */
void etw_guid(const char *name, uint8_t guid[GUID_BYTES]);

#endif
