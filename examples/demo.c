// Multiplies two matrices with a plain OpenCL kernel, checks the result and prints the speed.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { N = 1024 };

static const char *source = "kernel void multiply(global const float *a, global const float *b, global float *c,\n"
                            "                     int n) {\n"
                            "    int x = get_global_id(0), y = get_global_id(1);\n"
                            "    float sum = 0;\n"
                            "    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];\n"
                            "    c[y * n + x] = sum;\n"
                            "}\n";

static void require(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
    static float matrices[3][N][N];
    // Small integers, so that every sum is exact.
    for (int m = 0; m < 2; m++)
        for (int y = 0; y < N; y++)
            for (int x = 0; x < N; x++) matrices[m][y][x] = rand() % 9 - 4;

    cl_int status, n = N;
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    require(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    require(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    require(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "multiply", &status);
    require(status, "creating the kernel");
    cl_mem buffers[3];
    for (int m = 0; m < 3; m++) {
        buffers[m] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof matrices[m], matrices[m], &status);
        require(status, "creating a buffer");
        require(clSetKernelArg(kernel, m, sizeof(cl_mem), &buffers[m]), "setting a buffer");
    }
    require(clSetKernelArg(kernel, 3, sizeof n, &n), "setting the size");

    double best = INFINITY;
    for (double start = now(); now() - start < 2;) {
        double before = now();
        require(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){N, N}, NULL, 0, NULL, NULL), "launching");
        require(clFinish(queue), "waiting");
        best = fmin(best, now() - before);
    }
    require(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof matrices[2], matrices[2], 0, NULL, NULL),
            "reading");

    for (int y = 0; y < N; y++) {
        float row[N] = {0};
        for (int k = 0; k < N; k++)
            for (int x = 0; x < N; x++) row[x] += matrices[0][y][k] * matrices[1][k][x];
        for (int x = 0; x < N; x++)
            if (row[x] != matrices[2][y][x]) {
                fprintf(stderr, "row %d, column %d is %g, not %g\n", y, x, matrices[2][y][x], row[x]);
                return 1;
            }
    }
    printf("%s\n%d x %d matrix product: right, in %.1f ms (%.0f GFLOP/s)\n", name, N, N, best * 1e3,
           2e-9 * N * N * N / best);
}
