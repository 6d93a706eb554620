add_bench(stacks_shared stacks.c zonetick::shared)
add_bench(stacks_plain stacks.c zonetick::headers)

# The same with all its code in a library.
add_library(stacks_library SHARED stacks.c)
target_compile_options(stacks_library PRIVATE -O2)
target_link_libraries(stacks_library PRIVATE Threads::Threads zonetick::shared)
file(GENERATE OUTPUT no_main.c CONTENT "extern int main(int argc, char **argv);\n")
add_bench(stacks_apart_shared ${CMAKE_CURRENT_BINARY_DIR}/no_main.c stacks_library)
set_target_properties(stacks_apart_shared PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# A plug-in can be unloaded, so its stacks have to make sure that it is still the same one.
add_bench(stacks_plugin_shared stacks_host.c ${CMAKE_DL_LIBS})
target_compile_definitions(stacks_plugin_shared PRIVATE PLUGIN="$<TARGET_FILE:stacks_library>")
add_dependencies(stacks_plugin_shared stacks_library)

foreach(target stacks_shared stacks_plain stacks_library)
  target_compile_options(${target} PRIVATE -g -fno-omit-frame-pointer -fno-optimize-sibling-calls)
endforeach()
