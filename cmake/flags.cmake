# How zonetick's own code is compiled. None of this reaches a project that links it.
function(zonetick_own_code target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wformat=2 -Wundef
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
    $<$<BOOL:${ZONETICK_WERROR}>:-Werror>)
  # The inner loops read fields that they have just written. Joining those reads into vectors stalls each of them.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
endfunction()
