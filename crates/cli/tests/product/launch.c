// launch FILE OPTIONS: runs the kernel `k` of FILE, which is source or a binary, and prints its buffer's first ints.
//
// The kernel gets a buffer of 64 ints that count from 0, and 32 ints of local memory if it takes them. There are 64
// work-items in groups of 32.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

int main(int count, char **arguments) {
    static char file[1 << 16];
    size_t size = fread(file, 1, sizeof file - 1, fopen(arguments[1], "rb"));
    const char *text = file;
    int values[64];
    for (int i = 0; i < 64; i++) values[i] = i;

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL)) return 3;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, (void *)&text, NULL, NULL);
    if (!program) program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, count > 2 ? arguments[2] : "", NULL, NULL)) return 4;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, 32 * sizeof(int), NULL);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){64}, (size_t[]){32}, 0, NULL, NULL)) return 5;
    if (clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL)) return 6;
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}
