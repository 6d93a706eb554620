/* Every call of the GPU headers, to be compiled as C and as C++, on and off. */
#define CL_TARGET_OPENCL_VERSION 120
#include <zonetick/opencl.h>
#include <zonetick/opengl.h>
#include <zonetick/vulkan.h>

void *other_loader(const char *name);
void enqueue(cl_event *event);
void every_macro(VkCommandBuffer commands, cl_command_queue queue, cl_event event, const char *text);

void every_macro(VkCommandBuffer commands, cl_command_queue queue, cl_event event, const char *text)
{
    ztk_gpu_options options = ZTK_GPU_OPTIONS_INIT;
    ztk_gpu *gpu = ztk_gpu_create(&options);
    ZTK_GPU_BEGIN(own, gpu, "a name");
    ZTK_GPU_BEGIN_COLOR(coloured, gpu, "a name", ZTK_COLOR_RED);
    ztk_gpu_resolve(gpu, ztk_gpu_end(gpu, coloured), ztk_gpu_now());
    ztk_gpu_release(gpu, own);
    ztk_gpu_destroy(gpu);

    ztk_gl *gl = ztk_gl_create(ZTK_GL_LOADER(other_loader), text, 0);
    ztk_vk_options vulkan = ZTK_VK_OPTIONS_INIT;
    ztk_vk *vk = ztk_vk_create(&vulkan);
    ztk_cl *cl = ztk_cl_create(queue, text, ZTK_CL_QUEUE_PROPERTIES != 0);
    {
        ZTK_GL_ZONE(gl, "a name");
        ZTK_GL_ZONE_COLOR(gl, "a name", ZTK_COLOR_RED);
        ZTK_GL_ZONE_DYNAMIC(gl, text, 1);
        ZTK_GL_BEGIN(in_gl, gl, "a name");
        ZTK_GL_END(in_gl);

        ZTK_VK_ZONE(vk, commands, "a name");
        ZTK_VK_ZONE_COLOR(vk, commands, "a name", ZTK_COLOR_RED);
        ZTK_VK_ZONE_DYNAMIC(vk, commands, text, 1);
        ZTK_VK_BEGIN(in_vk, vk, commands, "a name");
        ZTK_VK_END(in_vk);

        ZTK_CL_ZONE(first, cl, "a name");
        ZTK_CL_ZONE_COLOR(second, cl, "a name", ZTK_COLOR_RED);
        ZTK_CL_ZONE_DYNAMIC(third, cl, text, 1);
        ZTK_CL_BEGIN(in_cl, cl, "a name");
        ZTK_CL_ATTACH(first, event);
        enqueue(ZTK_CL_EVENT(in_cl));
        ZTK_CL_END(in_cl);
    }
    ztk_gl_collect(gl);
    ztk_vk_calibrate(vk);
    ztk_vk_collect(vk, commands);
    ztk_cl_collect(cl);
    ztk_gl_destroy(gl);
    ztk_vk_destroy(vk);
    ztk_cl_destroy(cl);
}
