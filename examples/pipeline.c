// A producer and a consumer run at once on two sub-devices, and stream through a pipe smaller than the data.
//
//     cc pipeline.c -lOpenCL -o pipeline
#include "common.h"

enum { PACKETS = 100000, CAPACITY = 256 };

static const char *SOURCE =
    "kernel void produce(write_only pipe uint output, uint count) {\n"
    "    for (uint packet = 1; packet <= count; packet++)\n"
    "        while (write_pipe(output, &packet) != 0) {}\n"
    "}\n"
    "kernel void consume(read_only pipe uint input, uint count, global ulong *total) {\n"
    "    ulong sum = 0;\n"
    "    for (uint i = 0, packet; i < count; i++) {\n"
    "        while (read_pipe(input, &packet) != 0) {}\n"
    "        sum += packet;\n"
    "    }\n"
    "    *total = sum;\n"
    "}\n";

int main(void) {
    // Each side waits for the other, so each needs a compute unit of its own.
    cl_device_id root = find_device(), sides[2];
    const cl_device_partition_property two_units[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    CHECK(clCreateSubDevices(root, two_units, 2, sides, NULL));
    cl_context context = open_context(root);

    cl_int status;
    cl_mem pipe = clCreatePipe(context, 0, sizeof(cl_uint), CAPACITY, NULL, &status);
    CHECK(status);
    cl_mem total = new_buffer(context, sizeof(cl_ulong));
    cl_kernel kernels[] = {build_kernel(context, SOURCE, "produce"), build_kernel(context, SOURCE, "consume")};
    CHECK(clSetKernelArg(kernels[1], 2, sizeof total, &total));

    const cl_uint count = PACKETS;
    cl_command_queue queues[2];
    for (int side = 0; side < 2; side++) {
        queues[side] = open_queue(context, sides[side]);
        CHECK(clSetKernelArg(kernels[side], 0, sizeof pipe, &pipe));
        CHECK(clSetKernelArg(kernels[side], 1, sizeof count, &count));
        CHECK(clEnqueueTask(queues[side], kernels[side], 0, NULL, NULL));
        CHECK(clFlush(queues[side]));
    }
    cl_ulong sum;
    CHECK(clEnqueueReadBuffer(queues[1], total, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL));
    CHECK(clFinish(queues[0]));
    printf("%u packets through a pipe of %d, sum %lu\n", count, CAPACITY, sum);
}
