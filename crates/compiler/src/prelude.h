// Comes before every program.
#pragma clang system_header
#include "opencl-c-base.h"
#include "declarations.h"
