// A program written for Tracy's OpenCL header. One context serves two queues.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <tracy/TracyOpenCL.hpp>

#include <cstdlib>
#include <string>

namespace
{

enum { BUFFER_BYTES = 1 << 20 };

cl_event fill(cl_command_queue queue, cl_mem buffer)
{
    cl_event event = nullptr;
    if (clEnqueueFillBuffer(queue, buffer, "abcd", 4, 0, BUFFER_BYTES, 0, nullptr, &event) != CL_SUCCESS)
        std::abort();
    return event;
}

void compute(TracyCLCtx profiled, cl_command_queue queue, cl_mem buffer, int pass)
{
    ZoneScoped;
    cl_event events[3];
    {
        TracyCLZoneC(profiled, "fill", tracy::Color::Red);
        events[0] = fill(queue, buffer);
        TracyCLZoneSetEvent(events[0]);
    }
    const std::string name = "pass " + std::to_string(pass % 2);
    TracyCLZoneTransient(profiled, named, name.c_str(), true);
    events[1] = fill(queue, buffer);
    TracyCLNamedZoneSetEvent(named, events[1]);
    TracyCLNamedZoneS(profiled, inactive, "inactive", 4, false);
    events[2] = fill(queue, buffer);
    TracyCLNamedZoneSetEvent(inactive, events[2]);
    for (cl_event event : events)
        clReleaseEvent(event);
}

} // namespace

int main()
{
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_device_id device = nullptr;
    clGetPlatformIDs(8, platforms, &count);
    for (cl_uint i = 0; i < count && device == nullptr; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BUFFER_BYTES, nullptr, nullptr);
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue queues[2];
    for (cl_command_queue &queue : queues)
        queue = clCreateCommandQueueWithProperties(context, device, properties, nullptr);

    TracyCLCtx profiled = TracyCLContext(context, device);
    TracyCLContextName(profiled, "main queue", 10);
    for (int pass = 0; pass < 4; pass++) {
        compute(profiled, queues[pass % 2], buffer, pass);
        clFinish(queues[pass % 2]);
        TracyCLCollect(profiled);
    }
    TracyCLDestroy(profiled);
}
