#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void lennard_jones(global const float4 *position, global const int *neighbours, global float4 *force,
                          int count, int atoms, float cutoff) {
    int i = get_global_id(0);
    float4 me = position[i], total = 0;
    for (int j = 0; j < count; j++) {
        float4 other = position[neighbours[j * atoms + i]];
        float dx = me.x - other.x, dy = me.y - other.y, dz = me.z - other.z;
        float r2 = dx * dx + dy * dy + dz * dz + 0.5f;
        if (r2 < cutoff) {
            float inverse = 1.0f / r2, sixth = inverse * inverse * inverse;
            float f = inverse * sixth * (1.5f * sixth - 2.0f);
            total.x += dx * f, total.y += dy * f, total.z += dz * f;
        }
    }
    force[i] = total;
}

typedef struct {
    float position[3], velocity[3], mass;
} Particle;

kernel void bounce(global const Particle *in, global Particle *out, float dt, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    Particle p = in[i];
    p.velocity[1] -= 9.8f * dt / (p.mass + 1);
    for (int axis = 0; axis < 3; axis++) {
        p.position[axis] += p.velocity[axis] * dt;
        if (p.position[axis] > 1) {
            p.position[axis] = 2 - p.position[axis];
            p.velocity[axis] = -p.velocity[axis];
        }
    }
    out[i] = p;
}

constant int EX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, EY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float WEIGHT[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

kernel void lattice_boltzmann(global const float *in, global float *out, int nx, int ny, float omega) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = in[(q * ny + (y - EY[q] + ny) % ny) * nx + (x - EX[q] + nx) % nx];
        density += f[q], ux += EX[q] * f[q], uy += EY[q] * f[q];
    }
    ux /= density, uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = 3 * (EX[q] * ux + EY[q] * uy);
        float settled = WEIGHT[q] * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[(q * ny + y) * nx + x] = f[q] + omega * (settled - f[q]);
    }
}

kernel void heat(global const double *in, global double *out, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), c = x + nx * (y + ny * z);
    int west = x == 0 ? c : c - 1, east = x == nx - 1 ? c : c + 1;
    int north = y == 0 ? c : c - nx, south = y == ny - 1 ? c : c + nx;
    int below = z == 0 ? c : c - nx * ny, above = z == nz - 1 ? c : c + nx * ny;
    out[c] = 0.4 * in[c] + 0.1 * (in[west] + in[east] + in[north] + in[south] + in[below] + in[above]);
}

typedef struct {
    float4 centre;
    float radius, albedo;
} Sphere;

float distance_to(constant Sphere *sphere, float3 direction) {
    float along = dot(sphere->centre.xyz, direction);
    float gap = along * along - dot(sphere->centre.xyz, sphere->centre.xyz) + sphere->radius * sphere->radius;
    if (gap < 0) return INFINITY;
    return along - sqrt(gap);
}

kernel void trace(constant Sphere *spheres, global float *out, int count, int width) {
    int id = get_global_id(0), hit = -1;
    float3 direction = normalize((float3)((float)(id % width) / width, (float)(id / width) / width, 1));
    float nearest = INFINITY;
    for (int s = 0; s < count; s++) {
        float t = distance_to(spheres + s, direction);
        if (t < nearest) nearest = t, hit = s;
    }
    out[id] = hit < 0 ? 0 : spheres[hit].albedo / nearest;
}
