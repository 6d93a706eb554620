# The viewer: its page, its server, and the library that embeds both in a program.
# Where something that it needs is missing, `zonetick view` says what, and all other commands are built as ever.
option(ZONETICK_VIEWER "Build the viewer; needs npm and libmicrohttpd" ON)
set(viewer_dir ${PROJECT_BINARY_DIR}/viewer)
set_target_properties(zonetick_tools PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# Installs the page's packages in the build folder, unless they are there already.
function(zonetick_install_packages failure)
  set(omit --omit=dev)
  if(ZONETICK_TESTS OR ZONETICK_BENCH)
    set(omit --include=dev)
  endif()
  set(lock ${PROJECT_SOURCE_DIR}/viewer/package-lock.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lock})
  file(SHA256 ${lock} hash)
  set(stamp ${viewer_dir}/node_modules/.installed-${hash}${omit})
  if(EXISTS ${stamp})
    return()
  endif()
  message(STATUS "Installing the viewer's packages with npm")
  file(COPY ${PROJECT_SOURCE_DIR}/viewer/package.json ${lock} DESTINATION ${viewer_dir})
  execute_process(
    COMMAND ${ZONETICK_NPM} ci ${omit} --ignore-scripts --no-audit --no-fund --prefer-offline --fetch-retries=0
    WORKING_DIRECTORY ${viewer_dir} TIMEOUT 300 RESULT_VARIABLE status
    OUTPUT_FILE ${viewer_dir}/npm.log ERROR_FILE ${viewer_dir}/npm.log)
  if(status EQUAL 0 AND EXISTS ${viewer_dir}/node_modules/.bin/esbuild)
    file(TOUCH ${stamp})
  else()
    set(${failure} "npm could not install its packages (viewer/npm.log in the build folder says why)" PARENT_SCOPE)
  endif()
endfunction()

if(CMAKE_HOST_WIN32)
  set(script_suffix .cmd)
endif()
find_program(ZONETICK_NPM npm${script_suffix})
find_program(ZONETICK_NODE NAMES node nodejs)
pkg_check_modules(MICROHTTPD QUIET IMPORTED_TARGET libmicrohttpd>=0.9.71)
set(no_viewer_because "")
if(NOT ZONETICK_VIEWER)
  set(no_viewer_because "ZONETICK_VIEWER was off")
elseif(NOT ZONETICK_NPM OR NOT ZONETICK_NODE)
  set(no_viewer_because "npm was not found")
elseif(NOT MICROHTTPD_FOUND)
  set(no_viewer_because "libmicrohttpd was not found")
else()
  zonetick_install_packages(no_viewer_because)
endif()

if(no_viewer_because)
  message(NOTICE "zonetick: building without the viewer, since ${no_viewer_because}")
  target_sources(zonetick_cli PRIVATE src/serve/absent.c src/serve/comparison.c src/serve/feed.c)
  set_source_files_properties(src/serve/absent.c PROPERTIES
    COMPILE_DEFINITIONS "NO_VIEWER_BECAUSE=\"${no_viewer_because}\"")
  return()
endif()

set(esbuild ${CMAKE_COMMAND} -E env NODE_PATH=${viewer_dir}/node_modules ${viewer_dir}/node_modules/.bin/esbuild${script_suffix}
  --bundle --log-level=warning)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS viewer/src/*)
configure_file(cmake/embed.cmake.in ${viewer_dir}/embed.cmake @ONLY)
add_custom_command(OUTPUT ${viewer_dir}/page.c
  COMMAND ${esbuild} ${PROJECT_SOURCE_DIR}/viewer/src/main.tsx --minify --target=es2022 --outdir=${viewer_dir}
  COMMAND ${CMAKE_COMMAND} -P ${viewer_dir}/embed.cmake
  DEPENDS ${page_sources} viewer/index.html viewer/icon.svg viewer/package-lock.json ${viewer_dir}/embed.cmake
  COMMENT "Bundling the viewer's page" VERBATIM)

zonetick_tool_sources(server_sources serve serve/answers)
add_library(zonetick_server STATIC ${server_sources} ${viewer_dir}/page.c)
zonetick_own_code(zonetick_server)
target_link_libraries(zonetick_server PUBLIC zonetick_tools)
# On Linux libmicrohttpd is loaded and not linked; src/serve/http.h says why.
set(http_library libmicrohttpd.so.12)
if(NOT MICROHTTPD_LIBDIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  string(PREPEND http_library ${MICROHTTPD_LIBDIR}/)
endif()
target_compile_definitions(zonetick_server PRIVATE "HTTP_LIBRARY=\"${http_library}\"")
target_include_directories(zonetick_server SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})
list(APPEND zonetick_loaded_packages "libmicrohttpd12 (>= 0.9.71)")
target_link_libraries(zonetick_cli PRIVATE zonetick_server)
if(ZONETICK_INSTALL)
  install(FILES ${viewer_dir}/node_modules/preact/LICENSE TYPE DOC RENAME LICENSE.preact)
endif()
if(NOT zonetick_system STREQUAL linux)
  target_link_libraries(zonetick_server PUBLIC PkgConfig::MICROHTTPD)
  target_include_directories(zonetick_server PRIVATE $<$<BOOL:${WIN32}>:${PROJECT_SOURCE_DIR}/src/platform/tools/win32_headers>)
  return()
endif()

# Shared only, so that the tools' many plain names stay hidden from the program and from its client.
add_library(zonetick_serve SHARED src/serve/embedded.c)
add_library(zonetick::serve ALIAS zonetick_serve)
zonetick_own_code(zonetick_serve)
target_compile_definitions(zonetick_serve PRIVATE ZONETICK_ENABLE)
target_link_libraries(zonetick_serve PRIVATE zonetick_server)
zonetick_export_list(zonetick_serve serve)
target_link_options(zonetick_serve PRIVATE LINKER:-z,nodelete)
set_target_properties(zonetick_server zonetick_serve PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
set_target_properties(zonetick_serve PROPERTIES
  OUTPUT_NAME zonetick-serve EXPORT_NAME serve VERSION ${PROJECT_VERSION} SOVERSION 0)

if(ZONETICK_INSTALL)
  install(TARGETS zonetick_serve EXPORT zonetick-targets)
  configure_file(cmake/zonetick-serve.pc.in zonetick-serve.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/zonetick-serve.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

function(zonetick_viewer_program target source folder)
  add_executable(${target} ${source})
  zonetick_own_code(${target})
  get_filename_component(name ${source} NAME_WE)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  # So that traces name the source from the project's root, where the viewer finds it.
  target_compile_options(${target} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

if(ZONETICK_EXAMPLES OR ZONETICK_TESTS)
  zonetick_viewer_program(example_embedded examples/embedded/embedded.c examples zonetick::enabled zonetick::serve)
endif()

# Node runs these from the build folder, where their packages are.
function(zonetick_viewer_script name source)
  file(GLOB helpers CONFIGURE_DEPENDS tests/viewer/*.ts)
  add_custom_command(OUTPUT ${viewer_dir}/${name}.mjs
    COMMAND ${esbuild} ${PROJECT_SOURCE_DIR}/${source} --platform=node --format=esm --external:playwright-core
            --external:typescript
            --outfile=${viewer_dir}/${name}.mjs
    DEPENDS ${source} ${helpers} viewer/src/declared.ts COMMENT "Bundling ${source}" VERBATIM)
  add_custom_target(viewer_script_${name} ALL DEPENDS ${viewer_dir}/${name}.mjs)
endfunction()

if(ZONETICK_TESTS OR ZONETICK_BENCH)
  zonetick_viewer_program(viewer_game tests/viewer/game.c viewer zonetick::enabled m)
endif()
if(ZONETICK_BENCH)
  zonetick_viewer_script(bench bench/viewer.ts)
endif()

if(ZONETICK_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  zonetick_viewer_program(viewer_fixture tests/viewer/fixture.c viewer zonetick_tools)
  zonetick_viewer_program(viewer_cases tests/viewer/cases.c viewer zonetick_tools)
  zonetick_viewer_program(viewer_queries tests/viewer/queries.c viewer zonetick_tools PkgConfig::CMOCKA)
  zonetick_viewer_program(viewer_bounded tests/viewer/bounded.c viewer zonetick::enabled zonetick::serve)
  zonetick_viewer_program(viewer_declarations tests/viewer/declarations.c viewer zonetick_tools)
  add_test(NAME viewer.queries COMMAND viewer_queries)
  set_tests_properties(viewer.queries PROPERTIES LABELS viewer)
  set(suites server agreement timeline panels live together truth sharing)
  if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
    set(suites server)
  elseif(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=")
    list(APPEND suites reports state large samples waits functions)
  endif()
  foreach(name ${suites})
    zonetick_viewer_script(${name} tests/viewer/${name}.ts)
    add_test(NAME viewer.${name} COMMAND ${ZONETICK_NODE} ${viewer_dir}/${name}.mjs ${PROJECT_SOURCE_DIR})
    set_tests_properties(viewer.${name} PROPERTIES LABELS viewer TIMEOUT 600)
  endforeach()

  # The suites that draw most, once more in each other kind of browser.
  if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=")
    foreach(run firefox.timeline firefox.panels firefox.state firefox.sharing dense.timeline dense.together)
      string(REPLACE . ";" parts ${run})
      list(GET parts 0 kind)
      list(GET parts 1 name)
      add_test(NAME viewer.${run} COMMAND ${ZONETICK_NODE} ${viewer_dir}/${name}.mjs ${PROJECT_SOURCE_DIR})
      set_tests_properties(viewer.${run} PROPERTIES LABELS "viewer;all" TIMEOUT 600 ENVIRONMENT BROWSER_KIND=${kind})
    endforeach()
  endif()
endif()
