#include "base/paths.h"
#include "platform/tools/files.h"

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

text last_part_of_path(text path)
{
    size_t start = path.size;
    while (start > 0 && !is_separator(path.data[start - 1]))
        start--;
    return (text){path.data + start, path.size - start};
}

text folder_of_path(text path)
{
    size_t size = path.size - last_part_of_path(path).size;
    return size > 0 ? (text){path.data, size - (size > 1)} : text_of(path.size > 0 ? "." : "");
}

const char *folder_name(const char *path, bytes *out)
{
    /* With its separator, since C: alone is another folder than C:\. */
    size_t size = (size_t)(file_name_in(path) - path);
    out->size = 0;
    bytes_add(out, size > 0 ? (text){path, size} : text_of("."));
    return bytes_c_string(out);
}

/* Takes the last name off the path. It is empty once there are no more. */
static text take_last_name(text *path)
{
    for (size_t ups = 0; path->size > 0;) {
        text part = last_part_of_path(*path);
        path->size -= part.size + (part.size < path->size);
        if (text_equal(part, text_of("..")))
            ups++;
        else if (part.size > 0 && !text_equal(part, text_of(".")) && ups-- == 0)
            return part;
    }
    return text_of("");
}

bool is_absolute_path(text path)
{
    return (path.size > 0 && is_separator(path.data[0])) || (path.size > 1 && path.data[1] == ':');
}

bool paths_may_be_one(text a, text b)
{
    const bool absolute[] = {is_absolute_path(a), is_absolute_path(b)};
    for (bool first = true;; first = false) {
        text one = take_last_name(&a);
        text other = take_last_name(&b);
        if (one.size == 0 || other.size == 0)
            return one.size == other.size || (!first && !absolute[other.size == 0]);
        if (!text_equal(one, other))
            return false;
    }
}
