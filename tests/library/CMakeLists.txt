add_test_program(read_trace read_trace.c LINK zonetick::trace)
add_test_program(every_kind every_kind.c LINK zonetick::static)
add_test_program(short_of_memory short_of_memory.c LINK zonetick::trace)
add_suite(library)
