#include "design/spectral_gap.h"

#include "base/random.h"

#include <lapacke.h>
#include <math.h>

double spectral_gap_of_ring(int nodes, int degree) {
    return 1 - sin(M_PI * (degree + 1) / nodes) / sin(M_PI / nodes) / (degree + 1);
}

double spectral_gap_of_large_expander(int degree) {
    return (degree - 2 * sqrt(degree - 1)) / (degree + 1);
}

/* The consensus matrix is the identity less this Laplacian. */
static double laplacian_row(const network *net, int node, const double *vector) {
    double sum = 0;
    for (int k = net->first[node]; k < net->first[node + 1]; k++)
        sum += (net->kind == NETWORK_GIVEN ? network_weight(net, net->from[k], node) : 1) *
               (vector[node] - vector[net->from[k]]);
    return net->kind == NETWORK_GIVEN ? sum : sum / (net->degree + 1);
}

/* Also takes out the mean, which is the first singular vector. Returns the length left. */
static double normalise(int count, double *vector) {
    double mean = 0, squares = 0;
    for (int i = 0; i < count; i++)
        mean += vector[i] / count;
    for (int i = 0; i < count; i++)
        squares += (vector[i] - mean) * (vector[i] - mean);
    for (int i = 0; i < count; i++)
        vector[i] = (vector[i] - mean) / sqrt(squares);
    return sqrt(squares);
}

/* Lanczos steps, whose tridiagonal matrix soon has the Laplacian's extreme eigenvalues. A dense
 * solver would take the cube of the nodes. Returns the order of that matrix. */
static int tridiagonalise(const network *net, double *current, double *other, int most,
                          double *diagonal, double *beside) {
    random_stream stream = random_open(0, 0);
    for (int i = 0; i < net->nodes; i++)
        current[i] = random_unit(&stream);
    double length = normalise(net->nodes, current);
    int order = 0;
    for (; order < most && length > 1e-10; order++) {
        for (int i = 0; i < net->nodes; i++) {
            other[i] = laplacian_row(net, i, current) - length * other[i];
            diagonal[order] += other[i] * current[i];
        }
        for (int i = 0; i < net->nodes; i++) {
            double last = current[i];
            current[i] = other[i] - diagonal[order] * last;
            other[i] = last;
        }
        beside[order] = length = normalise(net->nodes, current);
    }
    return order;
}

double spectral_gap(const network *net, arena *memory) {
    if (network_is_complete(net))
        return 1;
    if (net->kind == NETWORK_RING)
        return spectral_gap_of_ring(net->nodes, net->degree);
    int most = 200 + 2 * net->diameter;
    double *vectors = ARENA_ARRAY(memory, double, 2L * net->nodes);
    double *values = ARENA_ARRAY(memory, double, 2L * most);
    if (memory->failed)
        return NAN;
    int order = tridiagonalise(net, vectors, vectors + net->nodes, most, values, values + most);
    if (LAPACKE_dsterf(order, values, values + most) != 0)
        return NAN;
    return fmin(values[0], 2 - values[order - 1]);
}
