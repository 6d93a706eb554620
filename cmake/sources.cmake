# Each folder of src/ lists its C files in sources.txt, one a row. Words after a file's name say:
#   linux macos freebsd windows   the systems that it is for; without any, all
#   client, tools                 that only the one has it, in a folder that both share
#   hot                           that every event takes it, so that the client builds it for speed and not for size
#   apart                         that a target of its own names it
get_filename_component(zonetick_root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(zonetick_systems linux macos freebsd windows)

function(zonetick_read_list result path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(STRINGS ${path} rows REGEX "^[^#]")
  set(${result} ${rows} PARENT_SCOPE)
endfunction()

# The files of some folders whose words match `wanted` and do not match `unwanted`. With the system `all`, only those
# that are the same on every one.
function(zonetick_sources result system wanted unwanted)
  list(JOIN zonetick_systems | any_system)
  set(found "")
  foreach(folder ${ARGN})
    zonetick_read_list(rows ${zonetick_root}/src/${folder}/sources.txt)
    foreach(row ${rows})
      string(REGEX MATCH "^([^ ]+)(.*)" row "${row} ")
      set(name ${CMAKE_MATCH_1})
      set(words "${CMAKE_MATCH_2}")
      if(words MATCHES "${wanted}" AND NOT words MATCHES " (${unwanted}|apart) "
         AND (words MATCHES " ${system} " OR NOT words MATCHES " (${any_system}) "))
        list(APPEND found ${zonetick_root}/src/${folder}/${name})
      endif()
    endforeach()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

zonetick_read_list(zonetick_client_folders ${zonetick_root}/src/client/folders.txt)

function(zonetick_client_sources result system)
  zonetick_sources(found ${system} " " tools ${zonetick_client_folders})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

function(zonetick_tool_sources result)
  zonetick_sources(found ${zonetick_system} " " client ${ARGN})
  set(${result} ${found} PARENT_SCOPE)
endfunction()
