# shellcheck shell=bash
# Software drivers for OpenGL, Vulkan and OpenCL. Lint needs their headers.
gpu_headers=(
    'libegl-dev:pkg-config --exists egl'
    'libgl-dev:test -e /usr/include/GL/glcorearb.h'
    'libopengl-dev:pkg-config --exists opengl'
    'libvulkan-dev:pkg-config --exists vulkan'
    'ocl-icd-opencl-dev:pkg-config --exists OpenCL'
)
lint_needs+=("${gpu_headers[@]}")
all_needs+=(
    "${gpu_headers[@]}"
    'libegl-mesa0:test -e /usr/share/glvnd/egl_vendor.d/50_mesa.json'
    'libgl1-mesa-dri:ls /usr/lib/*/dri/swrast_dri.so'
    'mesa-vulkan-drivers:ls /usr/share/vulkan/icd.d/lvp_icd.*'
    'vulkan-validationlayers:test -e /usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json'
    'pocl-opencl-icd:test -e /etc/OpenCL/vendors/pocl.icd'
)
