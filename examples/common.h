// What the examples share: checking a status, finding Weft's device, and building a program.
#pragma once
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check_status(call, __FILE__, __LINE__)

static inline void check_status(cl_int status, const char *file, int line) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s:%d: OpenCL error %d (WEFT_LOG=1 says why)\n", file, line, status);
    exit(1);
}

static inline cl_platform_id find_platform(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strcmp(name, "Weft") == 0) return platforms[i];
    }
    fprintf(stderr, "Weft is not among the OpenCL platforms\n");
    exit(1);
}

static inline cl_device_id find_device(void) {
    cl_device_id device;
    CHECK(clGetDeviceIDs(find_platform(), CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    return device;
}

static inline cl_uint compute_units(cl_device_id device) {
    cl_uint units;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    return units;
}

static inline cl_context open_context(cl_device_id device) {
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    return context;
}

static inline cl_command_queue open_queue(cl_context context, cl_device_id device) {
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    return queue;
}

static inline cl_mem new_buffer(cl_context context, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    CHECK(status);
    return buffer;
}

// Builds `source` as OpenCL C 3.0 for all devices of the context, and returns one of its kernels.
static inline cl_kernel build_kernel(cl_context context, const char *source, const char *name) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    CHECK(clReleaseProgram(program));
    return kernel;
}
