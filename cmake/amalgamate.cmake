# cmake -DTO=FOLDER -P amalgamate.cmake writes the copy-in files: zonetick.h, zonetick.hpp and zonetick.c.
cmake_minimum_required(VERSION 3.20)
include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)

set(condition_linux "defined(__linux__)")
set(condition_macos "defined(__APPLE__)")
set(condition_freebsd "defined(__FreeBSD__)")
set(condition_windows "defined(_WIN32)")

# Appends a file to `text`, with our own headers in the place of their includes, unless they are in `seen`.
function(paste path)
  if(path IN_LIST seen)
    return()
  endif()
  list(APPEND seen ${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(RELATIVE_PATH name ${zonetick_root} ${path})
  string(APPEND text "\n/* ======== ${name} ======== */\n")
  file(READ ${path} rest)
  string(PREPEND rest "\n")
  while(rest MATCHES "\n#include (\"|<)(zonetick[^>\"]*|[^>\"]+\")[^\n]*")
    set(line "${CMAKE_MATCH_0}")
    string(REPLACE "\"" "" wanted "${CMAKE_MATCH_2}")
    string(FIND "${rest}" "${line}" start)
    string(LENGTH "${line}" length)
    string(SUBSTRING "${rest}" 0 ${start} before)
    math(EXPR start "${start} + ${length}")
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(APPEND text "${before}")
    unset(found)
    find_file(found ${wanted} PATHS ${folder} ${zonetick_root}/src ${zonetick_root}/include NO_DEFAULT_PATH NO_CACHE REQUIRED)
    get_filename_component(found ${found} ABSOLUTE)
    paste(${found})
  endwhile()
  set(text "${text}${rest}" PARENT_SCOPE)
  set(seen ${seen} PARENT_SCOPE)
endfunction()

file(READ ${zonetick_root}/LICENSE licence)
function(write name)
  file(WRITE ${TO}/${name} "/* Made from zonetick's sources; change those, and not this file.\n\n${licence}*/\n${text}")
endfunction()

set(seen "")
set(text "")
paste(${zonetick_root}/include/zonetick.h)
write(zonetick.h)
set(in_header ${seen})

set(text "#include \"zonetick.h\"\n")
paste(${zonetick_root}/include/zonetick.hpp)
write(zonetick.hpp)

set(seen ${in_header})
set(text [[
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif
#if defined(_WIN32) && defined(ZONETICK_DLL) && !defined(ZTK_I_BUILDING_DLL)
#define ZTK_I_BUILDING_DLL
#endif

#include "zonetick.h"

#if ZTK_ENABLED
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__) || defined(_MSC_VER))
#error "compile zonetick.c as C, with gcc, clang or MSVC"
#endif

/* Names that were private to one file are now in the scope of all that follow, and headers that the tools share
 * have functions which only those use. */
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wunused-function"
#else
#pragma warning(disable : 4459)
#endif
]])
zonetick_client_sources(portable all)
foreach(source ${portable})
  paste(${source})
endforeach()
set(in_portable ${seen})
set(directive "#if")
foreach(system ${zonetick_systems})
  string(APPEND text "\n${directive} ${condition_${system}}\n")
  set(directive "#elif")
  set(seen ${in_portable})
  zonetick_client_sources(sources ${system})
  foreach(source ${sources})
    paste(${source})
  endforeach()
endforeach()
string(APPEND text "\n#else\n#error \"zonetick's client has not been ported to this system\"\n#endif\n#endif\n")
write(zonetick.c)
