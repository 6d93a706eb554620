/* A function's instructions, by capstone, which is loaded when it is first needed. They come only from the very build
 * that the trace names. */
#ifndef ZTK_SYMBOLS_DISASSEMBLY_H
#define ZTK_SYMBOLS_DISASSEMBLY_H

#include "symbols/resolver.h"

/* The offset counts as the module's do, and the address is as linked. The words last until it returns. */
typedef void instruction_handler(void *context, uint64_t offset, uint64_t address, uint32_t size, text words);

/* Of the function that holds the offset. On false the error says why there are none. */
bool disassemble(resolver *r, const site_record *module, uint64_t offset, instruction_handler *handle, void *context,
                 error *e);

#endif
