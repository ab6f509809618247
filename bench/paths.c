// Times the host-side paths that lie around kernels, in microseconds, on the first OpenCL platform.
//
//     cc -O2 -pthread paths.c -lOpenCL -o paths && ./paths [part of a row's name]
#include "../examples/common.h"

#include <pthread.h>
#include <time.h>

enum { ITEMS = 1024, BATCH = 256, THREADS = 4, SIDE = 2048 };
static const size_t ORIGIN[3], ITEM_COUNT = ITEMS;

static cl_platform_id platform;
static cl_context context;
static cl_command_queue queue, profiled, unordered, own_queues[THREADS];
static cl_kernel kernel, wide_kernel, own_kernels[THREADS];
static cl_mem small, large[2], images[2];
static char *host;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static void launch(cl_command_queue on, cl_kernel what, cl_uint count, const cl_event *after, cl_event *done) {
    CHECK(clEnqueueNDRangeKernel(on, what, 1, NULL, &ITEM_COUNT, NULL, count, count ? after : NULL, done));
}

static void launch_batch(void) {
    for (int i = 0; i < BATCH; i++) launch(queue, kernel, 0, NULL, NULL);
    CHECK(clFinish(queue));
}

static void replay_batch(void) {
    typedef void *Create(cl_uint, cl_command_queue *, void *, cl_int *);
    typedef cl_int Record(void *, void *, void *, cl_kernel, cl_uint, void *, const size_t *, void *, cl_uint, void *, void *, void *);
    typedef cl_int Finalize(void *), Replay(cl_uint, void *, void *, cl_uint, void *, void *);
    static void *buffer;
    static Replay *replay;
    if (!buffer) {
#define FIND(type, name) ((type *)clGetExtensionFunctionAddressForPlatform(platform, name))
        buffer = FIND(Create, "clCreateCommandBufferKHR")(1, &queue, NULL, NULL);
        for (int i = 0; i < BATCH; i++)
            CHECK(FIND(Record, "clCommandNDRangeKernelKHR")(buffer, NULL, NULL, kernel, 1, NULL, &ITEM_COUNT, NULL, 0, NULL, NULL, NULL));
        CHECK(FIND(Finalize, "clFinalizeCommandBufferKHR")(buffer));
        replay = FIND(Replay, "clEnqueueCommandBufferKHR");
    }
    CHECK(replay(0, NULL, buffer, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void launch_with_new_argument(void) {
    static cl_float step;
    step++;
    CHECK(clSetKernelArg(kernel, 0, sizeof small, &small));
    CHECK(clSetKernelArg(kernel, 1, sizeof step, &step));
    launch(queue, kernel, 0, NULL, NULL);
    CHECK(clFinish(queue));
}

static void launch_flush_and_wait(void) {
    launch(queue, kernel, 0, NULL, NULL);
    CHECK(clFlush(queue));
    CHECK(clFinish(queue));
}

// Long enough to use every thread, and short enough that waking them matters.
static void launch_1MiB(void) {
    const size_t items = 1 << 18;
    CHECK(clEnqueueNDRangeKernel(queue, wide_kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void launch_profiled(void) {
    cl_event done;
    cl_ulong end;
    launch(profiled, kernel, 0, NULL, &done);
    CHECK(clWaitForEvents(1, &done));
    CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(clReleaseEvent(done));
}

// Layers of four launches, each after the whole layer before.
static void event_graph(void) {
    cl_event events[BATCH];
    for (int i = 0; i < BATCH; i++)
        launch(unordered, own_kernels[i % THREADS], i < THREADS ? 0 : THREADS, events + (i < THREADS ? 0 : i - i % THREADS - THREADS), events + i);
    CHECK(clFinish(unordered));
    for (int i = 0; i < BATCH; i++) CHECK(clReleaseEvent(events[i]));
}

static void *enqueue_from_thread(void *index) {
    for (int i = 0; i < 4 * BATCH; i++) launch(own_queues[(size_t)index], own_kernels[(size_t)index], 0, NULL, NULL);
    CHECK(clFinish(own_queues[(size_t)index]));
    return NULL;
}

static void launch_from_threads(void) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, enqueue_from_thread, (void *)i);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void map_and_unmap(void) {
    void *mapped = clEnqueueMapBuffer(queue, large[0], CL_TRUE, CL_MAP_WRITE, 0, 4 * SIDE * SIDE, 0, NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, large[0], mapped, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void sub_buffer(void) {
    const cl_buffer_region region = {4096, 4096};
    CHECK(clReleaseMemObject(clCreateSubBuffer(large[0], 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL)));
}

static void use_temporary(size_t bytes) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
}

static void temporary_4KiB(void) { use_temporary(4 << 10); }
static void temporary_1MiB(void) { use_temporary(1 << 20); }
static void temporary_16MiB(void) { use_temporary(16 << 20); }

static void svm_fill_64KiB(void) {
    void *shared = clSVMAlloc(context, 0, 64 << 10, 0);
    CHECK(clEnqueueSVMMemFill(queue, shared, host, 4, 64 << 10, 0, NULL, NULL));
    CHECK(clFinish(queue));
    clSVMFree(context, shared);
}

static void copy_rectangle(size_t width) {
    const size_t region[] = {width, SIDE, 1};
    CHECK(clEnqueueCopyBufferRect(queue, large[0], large[1], ORIGIN, ORIGIN, region, 4 * SIDE, 0, 4 * SIDE, 0, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void copy_rectangle_4MiB(void) { copy_rectangle(SIDE); }
static void copy_column(void) { copy_rectangle(4); }

static void copy_image_16MiB(void) {
    CHECK(clEnqueueCopyImage(queue, images[0], images[1], ORIGIN, ORIGIN, (size_t[]){SIDE, SIDE, 1}, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double median(void (*operation)(void)) {
    static double times[10000];
    int count = 0;
    for (double end = now() + 1e5; now() < end;) operation();
    for (double end = now() + 1e5; count < 5 || (now() < end && count < 10000); count++) {
        double start = now();
        operation();
        times[count] = now() - start;
    }
    qsort(times, count, sizeof *times, ascending);
    return times[count / 2];
}

static cl_kernel new_kernel(cl_mem buffer) {
    const cl_float step = 1;
    cl_kernel made = build_kernel(context, "kernel void add(global float *v, float s) { v[get_global_id(0)] += s; }", "add");
    CHECK(clSetKernelArg(made, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(made, 1, sizeof step, &step));
    return made;
}

static cl_mem zeroed_buffer(size_t bytes) { return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL); }

int main(int argc, char **argv) {
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = open_context(device);
    queue = open_queue(context, device);
    profiled = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    unordered = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    host = memset(malloc(4 * SIDE * SIDE), 0, 4 * SIDE * SIDE);
    kernel = new_kernel(small = zeroed_buffer(4 * ITEMS));
    wide_kernel = new_kernel(zeroed_buffer(1 << 20));
    for (int i = 0; i < THREADS; i++) own_queues[i] = open_queue(context, device), own_kernels[i] = new_kernel(zeroed_buffer(4 * ITEMS));
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc square = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    for (int i = 0; i < 2; i++) {
        large[i] = zeroed_buffer(4 * SIDE * SIDE);
        images[i] = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &square, host, NULL);
    }

#define ROW(operation, commands) {#operation, operation, commands}
    const struct { const char *name; void (*operation)(void); int commands; } rows[] = {
        ROW(launch_batch, BATCH), ROW(launch_with_new_argument, 1), ROW(launch_flush_and_wait, 1),
        ROW(launch_1MiB, 1), ROW(launch_profiled, 1), ROW(event_graph, BATCH), ROW(launch_from_threads, 4 * BATCH * THREADS),
        ROW(map_and_unmap, 1), ROW(sub_buffer, 1), ROW(temporary_4KiB, 1), ROW(temporary_1MiB, 1),
        ROW(temporary_16MiB, 1), ROW(svm_fill_64KiB, 1), ROW(copy_rectangle_4MiB, 1), ROW(copy_column, 1),
        ROW(copy_image_16MiB, 1), ROW(replay_batch, BATCH)};
    char extensions[8192] = "";
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (argc > 1 && !strstr(rows[i].name, argv[1])) continue;
        if (rows[i].operation == replay_batch && !strstr(extensions, "cl_khr_command_buffer")) continue;
        printf("%-26s%10.2f\n", rows[i].name, median(rows[i].operation) / rows[i].commands);
        fflush(stdout);
    }
}
