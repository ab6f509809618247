// Work-items push nodes onto a list in shared virtual memory, and the host walks it by the same pointers.
//
//     cc linked_list.c -lOpenCL -o linked_list
#include "common.h"

enum { NODES = 1000 };

struct node {
    struct node *next;
    cl_int value;
};

static const char *SOURCE =
    "struct node { global struct node *next; int value; };\n"
    "kernel void push(global struct node *pool, global atomic_uintptr_t *head) {\n"
    "    global struct node *node = &pool[get_global_id(0)];\n"
    "    node->value = get_global_id(0) + 1;\n"
    "    node->next = (global struct node *)atomic_exchange(head, (uintptr_t)node);\n"
    "}\n";

int main(void) {
    cl_device_id device = find_device();
    cl_context context = open_context(device);
    cl_command_queue queue = open_queue(context, device);

    // Memory from clSVMAlloc and the host's own memory serve alike. Neither needs a map.
    struct node *pool = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, NODES * sizeof *pool, 0), *head = NULL;
    CHECK(pool ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
    cl_kernel kernel = build_kernel(context, SOURCE, "push");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, pool));
    CHECK(clSetKernelArgSVMPointer(kernel, 1, &head));
    const size_t items = NODES;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));

    int length = 0, sum = 0;
    for (const struct node *node = head; node; node = node->next) length++, sum += node->value;
    printf("%d nodes, sum %d\n", length, sum);
    clSVMFree(context, pool);
}
