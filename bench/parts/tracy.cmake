# The standard workload through Tracy's macros, as C++ and as C.
enable_language(CXX)
configure_file(load.c load.cpp COPYONLY)
add_bench(load_as_tracy_shared ${CMAKE_CURRENT_BINARY_DIR}/load.cpp zonetick::tracy_shared)
add_bench(load_as_tracy_c_shared tracy/load.c zonetick::tracy_shared)
target_compile_definitions(load_as_tracy_shared PRIVATE TRACY_ENABLE)
target_compile_definitions(load_as_tracy_c_shared PRIVATE TRACY_ENABLE)
