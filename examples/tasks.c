// One task on each compute unit, side by side, with one queue that does every transfer.
//
//     cc tasks.c -lOpenCL -o tasks
#include "common.h"

enum { JOBS = 4 };

static const char *SOURCE =
    "kernel void collatz(global ulong *job) {\n"
    "    ulong steps = 0;\n"
    "    for (ulong n = *job; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;\n"
    "    *job = steps;\n"
    "}\n";

int main(void) {
    cl_device_id root = find_device();
    cl_uint count = compute_units(root);
    cl_device_id *units = malloc(count * sizeof *units);
    const cl_device_partition_property one_each[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    CHECK(clCreateSubDevices(root, one_each, count, units, NULL));

    // The root's context and its one build serve every sub-device.
    cl_context context = open_context(root);
    cl_kernel kernel = build_kernel(context, SOURCE, "collatz");
    cl_command_queue transfers = open_queue(context, root);

    const cl_ulong starts[JOBS] = {27, 97, 871, 6171};
    cl_mem buffers[JOBS];
    cl_event computed[JOBS];
    for (int job = 0; job < JOBS; job++) {
        cl_command_queue queue = open_queue(context, units[job % count]);
        cl_event written;
        buffers[job] = new_buffer(context, sizeof(cl_ulong));
        CHECK(clEnqueueWriteBuffer(transfers, buffers[job], CL_FALSE, 0, sizeof(cl_ulong), &starts[job], 0, NULL, &written));
        CHECK(clFlush(transfers));
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[job]));
        CHECK(clEnqueueTask(queue, kernel, 1, &written, &computed[job]));
        CHECK(clReleaseEvent(written));
        CHECK(clReleaseCommandQueue(queue));
    }
    for (int job = 0; job < JOBS; job++) {
        cl_ulong steps;
        CHECK(clEnqueueReadBuffer(transfers, buffers[job], CL_TRUE, 0, sizeof steps, &steps, 1, &computed[job], NULL));
        printf("%lu reaches 1 in %lu steps\n", starts[job], steps);
        CHECK(clReleaseEvent(computed[job]));
        CHECK(clReleaseMemObject(buffers[job]));
    }
    free(units);
}
