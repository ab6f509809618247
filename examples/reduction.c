// Sums an array three ways: a barrier tree, a work-group collective, and groups of one joined by an atomic.
//
//     cc reduction.c -lOpenCL -o reduction
#include "common.h"

enum { COUNT = 1 << 16, GROUP = 256, CHUNKS = 64 };

static const char *SOURCE =
    "kernel void tree(global const uint *values, uint count, global uint *total) {\n"
    "    local uint partial[256];\n"
    "    uint id = get_local_id(0);\n"
    "    partial[id] = values[get_global_id(0)];\n"
    "    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (id < half_size) partial[id] += partial[id + half_size];\n"
    "    }\n"
    "    if (id == 0) atomic_add(total, partial[0]);\n"
    "}\n"
    "kernel void collective(global const uint *values, uint count, global uint *total) {\n"
    "    uint sum = work_group_reduce_add(values[get_global_id(0)]);\n"
    "    if (get_local_id(0) == 0) atomic_add(total, sum);\n"
    "}\n"
    "kernel void chunks(global const uint *values, uint count, global uint *total) {\n"
    "    uint length = count / get_global_size(0), sum = 0;\n"
    "    for (uint i = 0; i < length; i++) sum += values[get_global_id(0) * length + i];\n"
    "    atomic_add(total, sum);\n"
    "}\n";

int main(void) {
    cl_device_id device = find_device();
    cl_context context = open_context(device);
    cl_command_queue queue = open_queue(context, device);

    static cl_uint values[COUNT];
    const cl_uint count = COUNT;
    for (cl_uint i = 0; i < count; i++) values[i] = i;
    cl_mem input = new_buffer(context, sizeof values), total = new_buffer(context, sizeof(cl_uint));
    CHECK(clEnqueueWriteBuffer(queue, input, CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));

    const struct { const char *name; size_t items, group; } ways[] = {
        {"tree", COUNT, GROUP}, {"collective", COUNT, GROUP}, {"chunks", CHUNKS, 1}};
    for (int way = 0; way < 3; way++) {
        cl_uint sum = 0;
        cl_kernel kernel = build_kernel(context, SOURCE, ways[way].name);
        CHECK(clSetKernelArg(kernel, 0, sizeof input, &input));
        CHECK(clSetKernelArg(kernel, 1, sizeof count, &count));
        CHECK(clSetKernelArg(kernel, 2, sizeof total, &total));
        CHECK(clEnqueueFillBuffer(queue, total, &sum, sizeof sum, 0, sizeof sum, 0, NULL, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &ways[way].items, &ways[way].group, 0, NULL, NULL));
        CHECK(clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL));
        printf("%s: %u\n", ways[way].name, sum);
        CHECK(clReleaseKernel(kernel));
    }
}
