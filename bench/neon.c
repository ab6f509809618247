// Runs one launch of the kernel that it is linked with: neon MEMORY BYTES BASE LAUNCH_OFFSET BOX_OFFSET ARENA_OFFSET.
// The file MEMORY holds everything, and its pointers assume that it is mapped at BASE.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

void weft_entry(const char *launch, const char *box, char *arena);

int main(int count, char **arguments) {
    size_t numbers[5];
    for (int i = 0; i < 5; i++) numbers[i] = strtoul(arguments[2 + i], NULL, 10);
    int file = open(arguments[1], O_RDWR);
    char *memory = mmap((void *)numbers[1], numbers[0], PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    if (memory == MAP_FAILED) return perror(arguments[1]), 1;
    weft_entry(memory + numbers[2], memory + numbers[3], memory + numbers[4]);
}
