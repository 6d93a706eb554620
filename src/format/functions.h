/* How a function that has a compiler's hooks stands in a pool, and how a program asks which of them to record.
 *
 * In a pool its site has no texts. Its line is its address as linked, and its colour is FUNCTION_STYLE plus its
 * module's site. The drain gives it its module's identity and path, and the recorder then puts its name and place
 * instead. */
#ifndef ZTK_FORMAT_FUNCTIONS_H
#define ZTK_FORMAT_FUNCTIONS_H

#include "format/pool.h"
#include "format/stacks.h"

#define FUNCTION_STYLE (UINT32_C(0x7F) << 25)

static inline bool color_is_of_function(uint64_t color)
{
    return (color & FUNCTION_STYLE) == FUNCTION_STYLE;
}

/* The section in which `zonetick cc` has gcc's assembler list the places of hooks. */
#define HOOKS_SECTION "zonetick_hooks"

typedef struct {
    int32_t distance; /* from here to the hook */
    uint32_t is_exit;
} listed_hook;

/* Only the recorder can tell a function's name and file. If there are patterns, it sets this variable to a key of
 * RECORDER_KEY_BYTES, one hexadecimal digit that counts its seccomp filters, and the name of a socket. There it answers
 * each question with a byte for each address, which is 1 if the function is to be left out. */
#define CHOOSER_VARIABLE "ZONETICK_CHOOSER"

enum { CHOOSER_BYTES = RECORDER_KEY_BYTES + 64, QUESTION_ADDRESSES = 512 };

typedef struct {
    char key[RECORDER_KEY_BYTES];
    char path[1024];
    char identity[IDENTITY_BYTES];
    uint32_t count;
    uint32_t addresses[QUESTION_ADDRESSES];
} function_question;

#endif
