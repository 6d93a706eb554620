# shellcheck shell=bash
# Windows' linkers have no weak variables, and merge them in another way.

test_many_files_declare_one_counter_and_meter() {
    for name in a b; do
        printf '#include "shared_counters.h"\nvoid %s(void) { ZTK_COUNT(taken); ZTK_METER_CALL(shared); }\n' $name >$name.c
        x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -DZONETICK_ENABLE "-I$SOURCE/include" "-I$SOURCE/tests/numbers" -c $name.c
    done
    x86_64-w64-mingw32-ld -r a.o b.o -o both.o
    same "$(x86_64-w64-mingw32-nm both.o | grep -cE ' [A-Z] (__emutls_v.ztk_i_cell_taken|ztk_i_meter_shared)$')" 2
}
