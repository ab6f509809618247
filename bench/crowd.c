// Measures what several processes on the same cores get done together, as a share of what one does alone.
//
//     cc -O2 crowd.c -lOpenCL -o crowd && ./crowd
#include "../examples/common.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const double WARM_UP_S = 0.6, MEASURE_S = 0.4;
static const char *SOURCE =
    "kernel void mix(global uint *v, int rounds) {\n"
    "    uint x = v[get_global_id(0)];\n"
    "    for (int i = 0; i < rounds; i++) x = x * x + (x >> 7) + i;\n"
    "    v[get_global_id(0)] = x;\n"
    "}\n";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

// Launches and waits, over and over. Counts the launches that end in the measured interval.
static long launch_until(double start, cl_int rounds) {
    const size_t items = 1 << 14;
    cl_device_id device = find_device();
    cl_context context = open_context(device);
    cl_command_queue queue = open_queue(context, device);
    cl_mem values = new_buffer(context, items * sizeof(cl_uint));
    cl_kernel kernel = build_kernel(context, SOURCE, "mix");
    CHECK(clSetKernelArg(kernel, 0, sizeof values, &values));
    CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
    long launches = 0;
    for (double time = 0; time < start + MEASURE_S; launches += (time = now()) >= start) {
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        CHECK(clFinish(queue));
    }
    return launches;
}

static double launches_of(int processes, cl_int rounds) {
    _Atomic long *total = mmap(NULL, sizeof *total, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    double start = now() + WARM_UP_S;
    for (int i = 0; i < processes; i++) {
        if (fork() != 0) continue;
        *total += launch_until(start, rounds);
        _exit(0);
    }
    while (wait(NULL) > 0) {}
    return *total;
}

int main(void) {
    for (cl_int rounds = 50; rounds <= 5000; rounds *= 10) {
        launches_of(1, rounds); // Leaves tuned code in the cache.
        double one = launches_of(1, rounds), two = launches_of(2, rounds), four = launches_of(4, rounds);
        printf("%7.0f us a launch: two processes %3.0f%%, four %3.0f%%\n", 1e6 * MEASURE_S / one, 100 * two / one, 100 * four / one);
    }
}
