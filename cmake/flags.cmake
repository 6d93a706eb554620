# How zonetick's own code is compiled. None of this reaches a project that links it.
function(zonetick_own_code target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
  # Our own invariants are checked wherever the tests are built.
  target_compile_options(${target} PRIVATE $<IF:$<BOOL:${ZONETICK_TESTS}>,-UNDEBUG,-DNDEBUG>)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8 $<$<BOOL:${ZONETICK_WERROR}>:/WX>
      $<$<COMPILE_LANG_AND_ID:C,MSVC>:/experimental:c11atomics> $<$<C_COMPILER_ID:Clang>:/clang:-fno-slp-vectorize>)
    return()
  endif()
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wformat=2 -Wundef
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
    $<$<BOOL:${ZONETICK_WERROR}>:-Werror>)
  # The inner loops read fields that they have just written. Joining those reads into vectors stalls each of them.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
endfunction()

# Includes every file that matches, and adds every folder under this one that has a CMakeLists.txt.
macro(zonetick_include_all pattern)
  file(GLOB zonetick_found CONFIGURE_DEPENDS ${pattern})
  foreach(zonetick_file ${zonetick_found})
    include(${zonetick_file})
  endforeach()
endmacro()

function(zonetick_add_folders)
  file(GLOB lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    if(NOT folder IN_LIST ARGN) # those to leave out
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# A shared library exports just the symbols in the exports.map of that folder, where the linker takes such a file.
function(zonetick_export_list target folder)
  if(zonetick_system MATCHES "linux|freebsd")
    set(map ${PROJECT_SOURCE_DIR}/src/${folder}/exports.map)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
  endif()
endfunction()
