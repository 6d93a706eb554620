#include "symbols/demangle.h"

#include <libiberty/demangle.h>

/* What follows @ is a version. What follows a dot marks a part or a copy that the compiler made, as in .cold; Rust's
 * demangler knows that itself. It goes first, since Rust's legacy names are also valid in C++. */
bool add_demangled(bytes *out, const char *name)
{
    char *bare = name && *name == '_' ? strndup(name, strcspn(name, "@")) : NULL;
    if (!bare)
        return false;
    char *plain = rust_demangle(bare, DMGL_NO_OPTS);
    bare[strcspn(bare, ".")] = '\0';
    if (!plain && bare[1] == 'Z')
        plain = cplus_demangle_v3(bare, DMGL_PARAMS);
    bool demangled = plain != NULL;
    bytes_add(out, text_of(plain));
    free(plain);
    free(bare);
    return demangled;
}
