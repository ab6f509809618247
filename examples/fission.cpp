// Splits the device through cl_ext_device_fission, as programs written for OpenCL 1.1 do.
//
//     c++ fission.cpp -lOpenCL -o fission
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "common.h"

#include <CL/cl_ext.h>
#include <numeric>
#include <vector>

static const char *SOURCE = "kernel void square(global int *v) { int i = get_global_id(0); v[i] = i * i; }";

template <typename Function> static Function extension(const char *name) {
    void *address = clGetExtensionFunctionAddress(name);
    CHECK(address ? CL_SUCCESS : CL_INVALID_OPERATION);
    return reinterpret_cast<Function>(address);
}

int main() {
    cl_int status;
    const cl_context_properties platform[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(find_platform()), 0};
    cl_context context = clCreateContextFromType(platform, CL_DEVICE_TYPE_CPU, nullptr, nullptr, &status);
    CHECK(status);
    cl_device_id root;
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof root, &root, nullptr));

    auto createSubDevices = extension<decltype(&clCreateSubDevicesEXT)>("clCreateSubDevicesEXT");
    auto releaseDevice = extension<decltype(&clReleaseDeviceEXT)>("clReleaseDeviceEXT");
    const cl_device_partition_property_ext oneEach[] = {CL_DEVICE_PARTITION_EQUALLY_EXT, 1, CL_PROPERTIES_LIST_END_EXT};
    cl_uint count;
    CHECK(createSubDevices(root, oneEach, 0, nullptr, &count));
    std::vector<cl_device_id> parts(count);
    CHECK(createSubDevices(root, oneEach, count, parts.data(), nullptr));

    // Each sub-device squares its own slice of one buffer.
    std::vector<cl_int> squares(1000);
    cl_mem buffer = new_buffer(context, squares.size() * sizeof(cl_int));
    cl_kernel kernel = build_kernel(context, SOURCE, "square");
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    std::vector<cl_event> done(count);
    for (cl_uint part = 0; part < count; part++) {
        size_t first = squares.size() * part / count, items = squares.size() * (part + 1) / count - first;
        cl_command_queue queue = open_queue(context, parts[part]);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &items, nullptr, 0, nullptr, &done[part]));
        CHECK(clReleaseCommandQueue(queue));
        CHECK(releaseDevice(parts[part]));
    }
    CHECK(clEnqueueReadBuffer(open_queue(context, root), buffer, CL_TRUE, 0, squares.size() * sizeof(cl_int),
                              squares.data(), count, done.data(), nullptr));
    printf("%u sub-devices, sum of squares %d\n", count, std::accumulate(squares.begin(), squares.end(), 0));
}
