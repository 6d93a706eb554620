# scripts/bench runs these. Every side of a comparison is built from one source, with the same flags.
function(add_bench name source)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O2)
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

add_bench(load_plain load.c)
add_bench(load_floor load.c)
target_compile_definitions(load_floor PRIVATE LOAD_FLOOR)
add_bench(load_static load.c zonetick::static)
target_link_options(load_static PRIVATE LINKER:--gc-sections)
add_bench(load_shared load.c zonetick::shared)
add_bench(events_shared events.c zonetick::shared)
add_bench(measure measure.c)

zonetick_include_all(parts/*.cmake)
