# The Python module, which is always on, and the Rust crate, which is installed as source.
option(ZONETICK_PYTHON_MODULE "Build the Python module, if Python 3.11 or later is found with its headers" ${ZONETICK_TOOLS})

if(ZONETICK_INSTALL)
  set(crate ${CMAKE_INSTALL_DATADIR}/zonetick/rust)
  install(DIRECTORY bindings/rust/src bindings/rust/examples DESTINATION ${crate})
  install(FILES bindings/rust/Cargo.toml bindings/rust/build.rs DESTINATION ${crate})
  install(FILES ${PROJECT_BINARY_DIR}/amalgamation/zonetick.c ${PROJECT_BINARY_DIR}/amalgamation/zonetick.h
    DESTINATION ${crate}/client)
endif()

if(NOT ZONETICK_PYTHON_MODULE OR NOT zonetick_system STREQUAL linux)
  return()
endif()
# The python3 that is first on PATH, unless Python3_EXECUTABLE names another.
find_program(Python3_EXECUTABLE python3)
find_package(Python3 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND)
  message(STATUS "No Python module: it needs Python 3.11 or later, with its headers")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/zonetick)
file(GLOB python_sources CONFIGURE_DEPENDS bindings/python/src/*.c)
Python3_add_library(zonetick_python MODULE WITH_SOABI ${python_sources})
zonetick_own_code(zonetick_python)
set_target_properties(zonetick_python PROPERTIES OUTPUT_NAME _core C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_options(zonetick_python PRIVATE -O2 -fno-plt)
target_link_libraries(zonetick_python PRIVATE zonetick_static)
target_link_options(zonetick_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

file(GLOB python_files CONFIGURE_DEPENDS bindings/python/zonetick/*.py* bindings/python/zonetick/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(python_file ${python_files})
  configure_file(${python_file} ${package}/ COPYONLY)
endforeach()

if(ZONETICK_INSTALL)
  # Debian's Python looks in dist-packages, and others in site-packages.
  get_filename_component(packages ${Python3_SITEARCH} NAME)
  set(ZONETICK_PYTHON_DIR lib/python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR}/${packages}
    CACHE STRING "Where in the prefix the Python module goes")
  install(TARGETS zonetick_python DESTINATION ${ZONETICK_PYTHON_DIR}/zonetick)
  install(FILES ${python_files} DESTINATION ${ZONETICK_PYTHON_DIR}/zonetick)
endif()
