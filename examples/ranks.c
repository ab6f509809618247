// One MPI rank for each set of cores. Weft's device is whatever mpirun bound the rank to.
//
//     mpicc ranks.c -lOpenCL -o ranks
//     mpirun -np 2 --map-by slot:PE=1 ./ranks
#define _GNU_SOURCE
#include "common.h"

#include <dirent.h>
#include <mpi.h>
#include <sched.h>

enum { ITEMS = 1 << 20 };

static const char *SOURCE =
    "kernel void count_triples(global uint *count) { if (get_global_id(0) % 3 == 0) atomic_inc(count); }";

// Prints every CPU that some thread of this process may run on, the runtime's workers included.
static void print_cpus(int rank, cl_uint units) {
    cpu_set_t all, own;
    CPU_ZERO(&all);
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads));)
        if (sched_getaffinity(atoi(thread->d_name), sizeof own, &own) == 0) CPU_OR(&all, &all, &own);
    closedir(threads);
    printf("rank %d has %u compute units on CPUs", rank, units);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &all)) printf(" %d", cpu);
    printf("\n");
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    cl_device_id device = find_device();
    cl_context context = open_context(device);
    cl_command_queue queue = open_queue(context, device);
    cl_uint own = 0, total;
    cl_mem count = new_buffer(context, sizeof own);
    cl_kernel kernel = build_kernel(context, SOURCE, "count_triples");
    CHECK(clSetKernelArg(kernel, 0, sizeof count, &count));
    size_t first = (size_t)ITEMS * rank / ranks, items = (size_t)ITEMS * (rank + 1) / ranks - first;
    CHECK(clEnqueueFillBuffer(queue, count, &own, sizeof own, 0, sizeof own, 0, NULL, NULL));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &items, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, count, CL_TRUE, 0, sizeof own, &own, 0, NULL, NULL));

    print_cpus(rank, compute_units(device));
    MPI_Reduce(&own, &total, 1, MPI_UNSIGNED, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%u multiples of 3 below %d\n", total, ITEMS);
    MPI_Finalize();
}
