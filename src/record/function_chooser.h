/* Tells the programs that are recorded which of their functions the patterns leave out. format/functions.h has the
 * protocol. */
#ifndef ZTK_RECORD_FUNCTION_CHOOSER_H
#define ZTK_RECORD_FUNCTION_CHOOSER_H

#include "base/error.h"

/* If the environment has patterns, starts a thread that answers until this process ends, and names it in the
 * environment. */
bool function_chooser_start(error *e);

#endif
