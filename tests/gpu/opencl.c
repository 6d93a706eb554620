/* Scenes on a real OpenCL driver. */
#define CL_TARGET_OPENCL_VERSION 120
#include "../programs/subject.h"

#include <zonetick/opencl.h>

#define DO(call) EXPECT((call) == CL_SUCCESS)

enum { BUFFER_BYTES = 32 << 20 };

static cl_context context;
static cl_command_queue queue;
static cl_mem buffers[2];

static void open_queue(cl_command_queue_properties properties)
{
    cl_platform_id platforms[8];
    cl_uint count;
    cl_device_id device = NULL;
    DO(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint i = 0; i < count && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    EXPECT((context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)) != NULL);
    EXPECT((queue = clCreateCommandQueue(context, device, properties, NULL)) != NULL);
    for (int i = 0; i < 2; i++)
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL, NULL);
}

static cl_int fill(int buffer, cl_event *after, cl_event *event)
{
    return clEnqueueFillBuffer(queue, buffers[buffer], "abcd", 4, 0, BUFFER_BYTES, after != NULL, after, event);
}

static int close_queue(ztk_cl *cl)
{
    DO(clFinish(queue));
    ztk_cl_destroy(cl);
    return 0;
}

/* The argument is the queue's properties. */
SCENE(batches)
{
    open_queue((cl_command_queue_properties)number(arguments[0]));
    ztk_cl *cl = ztk_cl_create(queue, "queue", 0);
    for (int i = 0; i < 5; i++) {
        ZTK_ZONE("issue");
        {
            ZTK_CL_ZONE_COLOR(zone, cl, "first", ZTK_COLOR_RED);
            DO(fill(0, NULL, ZTK_CL_EVENT(zone)));
        }
        cl_event own;
        ZTK_CL_ZONE_DYNAMIC(zone, cl, "second one", 6);
        DO(fill(1, NULL, &own));
        ZTK_CL_ATTACH(zone, own);
        DO(clReleaseEvent(own));
        ztk_cl_collect(cl);
    }
    return close_queue(cl);
}

SCENE(timed)
{
    const char *source = "kernel void spin(global float *out) { float x = get_global_id(0);"
                         "for (int i = 0; i < 4000; i++) x = x * 0.999f + 1; out[get_global_id(0)] = x; }";
    size_t items = 16384;
    open_queue(ZTK_CL_QUEUE_PROPERTIES);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    DO(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "spin", NULL);
    DO(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffers[0]));
    DO(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    DO(clFinish(queue));
    ztk_cl *cl = ztk_cl_create(queue, NULL, 0);
    for (int i = 0; i < 6; i++) {
        ZTK_BEGIN(wall, "wall");
        ZTK_CL_BEGIN(work, cl, "work");
        DO(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, ZTK_CL_EVENT(work)));
        ZTK_CL_END(work);
        DO(clFinish(queue));
        ZTK_END(wall);
        ztk_cl_collect(cl);
    }
    return close_queue(cl);
}

/* A collection that waited would never return, since the command cannot run until afterwards. */
SCENE(held_up)
{
    open_queue(ZTK_CL_QUEUE_PROPERTIES);
    ztk_cl *cl = ztk_cl_create(queue, "queue", 0);
    cl_event gate = clCreateUserEvent(context, NULL);
    {
        ZTK_CL_ZONE(zone, cl, "held up");
        DO(fill(0, &gate, ZTK_CL_EVENT(zone)));
    }
    {
        ZTK_CL_ZONE(zone, cl, "refused");
        EXPECT(clEnqueueFillBuffer(queue, buffers[0], "abc", 3, 0, 3, 0, NULL, ZTK_CL_EVENT(zone)) != CL_SUCCESS);
    }
    sleep_ms(200);
    ztk_cl_collect(cl);
    DO(clSetUserEventStatus(gate, CL_COMPLETE));
    return close_queue(cl);
}
