add_test_program(gpu_links links.c LINK zonetick_tools)
add_test_program(own_device own_device.c ../programs/subject.c LINK zonetick::static)
add_suite(gpu)

# The drivers leak and race by themselves. Where one's package is missing its program is not built, and its tests fail.
if(NOT sanitizer)
  set(opengl_packages egl opengl)
  set(vulkan_packages vulkan)
  set(opencl_packages OpenCL)
  foreach(api opengl vulkan opencl)
    pkg_check_modules(test_${api} QUIET IMPORTED_TARGET ${${api}_packages})
    if(test_${api}_FOUND)
      add_test_program(on_${api} ${api}.c ../programs/subject.c LINK zonetick::static PkgConfig::test_${api})
    endif()
  endforeach()
  add_suite(gpu_drivers LABELS all)
  add_suite(optional_headers LABELS all)
endif()

# tests/cli/optional_headers.sh compiles it in every way. This is for the linter.
add_library(gpu_every_macro OBJECT EXCLUDE_FROM_ALL every_macro.c)
target_link_libraries(gpu_every_macro PRIVATE zonetick::static)
