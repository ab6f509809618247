#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The build options define the type T and the built-in FUNCTION.
#if ARGUMENTS == 1
kernel void apply(global T *out, global const T *x) { out[get_global_id(0)] = FUNCTION(x[get_global_id(0)]); }
#else
kernel void apply(global T *out, global const T *x, global const T *y) {
    size_t i = get_global_id(0);
    out[i] = FUNCTION(x[i], y[i]);
}
#endif
