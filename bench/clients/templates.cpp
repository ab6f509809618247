// Workloads on two C++ template libraries, for with_viennacl.py and with_boost_compute.py to call.
#define VIENNACL_WITH_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>

namespace compute = boost::compute;

// Multiplies `x` by a sparse matrix `steps` times, or runs that many conjugate-gradient steps on it.
extern "C" void sparse(bool solve, int size, int entries, const unsigned *starts, const unsigned *columns,
                       const double *values, int steps, double *x) {
    viennacl::compressed_matrix<double> matrix;
    matrix.set(starts, columns, values, size, size, entries);
    viennacl::vector<double> vector(size), next(size);
    viennacl::fast_copy(x, x + size, vector.begin());
    if (solve) vector = viennacl::linalg::solve(matrix, vector, viennacl::linalg::cg_tag(0, steps));
    for (int step = 0; !solve && step < steps; step++) {
        next = viennacl::linalg::prod(matrix, vector);
        viennacl::fast_swap(vector, next);
    }
    viennacl::fast_copy(vector.begin(), vector.end(), x);
}

template <class Algorithm> static void in_place(int count, int *values, Algorithm algorithm) {
    compute::vector<int> vector(values, values + count);
    algorithm(vector.begin(), vector.end());
    compute::copy(vector.begin(), vector.end(), values);
}

extern "C" void sort(int count, int *values) {
    in_place(count, values, [](auto first, auto last) { compute::sort(first, last); });
}

extern "C" void scan(int count, int *values) {
    in_place(count, values, [](auto first, auto last) { compute::inclusive_scan(first, last, first); });
}

extern "C" void partition(int count, int *values) {
    in_place(count, values, [](auto first, auto last) { compute::stable_partition(first, last, compute::_1 < 100); });
}
