/* Into a CTF folder, through the library zonetick-ctf. */
#include "tracegen/generate.h"

/* A process has one recording, for as long as it lives. */
static void test(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out, "ztk_i_is_enabled(&ztk_points_%s[ztk_i_tag_%s], 1, ztk_ctf_ask)", p->name, point->name);
}

static void write_point(bytes *out, const provider *p, const declared_point *point)
{
    put_write_call(out, p, point, "ztk_ctf_write");
}

const backend ctf_backend = {"ctf", false, declare_points, test, define_points, write_point};
