"""Kernels in many styles: narrow and wide types, structs, odd sizes, and groups of 1 and of 255."""

import zlib

import numpy as np
import pyopencl as cl
from harness import Check, Job, close, same, workload
from numpy.lib.stride_tricks import sliding_window_view as windows

M = 1 << 20


def rounded_up(count: int, step: int) -> int:
    return -(-count // step) * step


@workload
def lennard_jones(job: Job, atoms: int = 24576, count: int = 64) -> Check:
    position, out = 4 * job.floats(atoms, 4), job.output(4 * atoms)
    neighbours = ((np.arange(atoms) + job.integers(500, count, atoms)) % atoms).astype(np.int32)
    job.build("physics")
    job.launch("lennard_jones", (atoms,), (128,), job.buffer(position), job.buffer(neighbours), out, count, atoms, 16.0)
    d = position[:, :3] - position[neighbours, :3]
    r2 = (d * d).sum(2).astype(np.float64) + 0.5
    force = (d * np.where(r2 < 16, r2**-4 * (1.5 * r2**-3 - 2), 0)[..., None]).sum(0)
    return lambda: close(job.read(out).reshape(atoms, 4)[:, :3], force)


@workload
def particles(job: Job, n: int = 200_003) -> Check:
    before, out = job.floats(n, 7), job.output(7 * n)
    job.build("physics")
    job.launch("bounce", (rounded_up(n, 64),), (64,), job.buffer(before), out, 0.125, n)
    after = before.copy()
    after[:, 4] -= np.float32(9.8) * 0.125 / (after[:, 6] + 1)
    after[:, :3] += after[:, 3:6] * 0.125
    outside = after[:, :3] > 1
    after[:, :3][outside] = 2 - after[:, :3][outside]
    after[:, 3:6][outside] *= -1
    return lambda: close(job.read(out), after)


@workload
def lattice_boltzmann(job: Job, nx: int = 600, ny: int = 300) -> Check:
    before, out = 1 + job.floats(9, ny, nx), job.output(9 * nx * ny)
    job.build("physics")
    job.launch("lattice_boltzmann", (nx, ny), None, job.buffer(before), out, nx, ny, 1.5)
    e = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])
    f = np.array([np.roll(before[q], e[::-1, q], (0, 1)) for q in range(9)], np.float64)
    u = np.tensordot(e, f, 1) / f.sum(0)
    along, weight = 3 * np.tensordot(e.T, u, 1), np.array([16] + [4] * 4 + [1] * 4)[:, None, None] / 36
    settled = weight * f.sum(0) * (1 + along + along**2 / 2 - 1.5 * (u * u).sum(0))
    return lambda: close(job.read(out), f + 1.5 * (settled - f))


@workload
def heat_3d_f64(job: Job, nx: int = 101, ny: int = 83, nz: int = 67) -> Check:
    a, out = job.floats(nz, ny, nx, dtype=np.float64), job.output(nx * ny * nz, np.float64)
    job.build("physics")
    job.launch("heat", (nx, ny, nz), None, job.buffer(a), out, nx, ny, nz)
    padded = np.pad(a, 1, "edge")
    around = np.sum([np.roll(padded, step, axis) for step in (-1, 1) for axis in range(3)], 0)[1:-1, 1:-1, 1:-1]
    return lambda: close(job.read(out, np.float64), 0.4 * a + 0.1 * around, 1e-13)


@workload
def ray_spheres(job: Job, width: int = 500, count: int = 48) -> Check:
    spheres, out = job.floats(count, 8) * np.array([6, 6, 2, 0, 0.7, 1, 0, 0], "f"), job.output(width * width)
    spheres[:, 2] += 5
    job.build("physics")
    job.launch("trace", (width * width,), None, job.buffer(spheres), out, count, width)
    ids = np.arange(0, width * width, 13)
    rays = np.stack([ids % width / width, ids // width / width, np.ones(len(ids))], 1)
    along = rays / np.linalg.norm(rays, axis=1, keepdims=True) @ spheres[:, :3].T
    gap = along**2 - (spheres[:, :3] ** 2).sum(1) + spheres[:, 4] ** 2
    t = np.where(gap < 0, np.inf, along - np.sqrt(abs(gap)))
    shade = spheres[t.argmin(1), 5] / t.min(1)
    # A ray that grazes a sphere may round either way.
    return lambda: same(np.isclose(job.read(out)[::13], shade, 1e-3).mean() > 0.999, True)


@workload
def pathfinder_255(job: Job, cols: int = 255 * 80, rows: int = 100) -> Check:
    wall, out = job.integers(10, rows, cols), job.output(cols, np.int32)
    job.build("dynamic")
    job.launch("pathfinder", (cols,), (255,), job.buffer(wall), out, cl.LocalMemory(255 * 4), cols, rows)
    cost = wall[0].reshape(-1, 255)
    for row in wall[1:]:
        cost = windows(np.pad(cost, ((0, 0), (1, 1)), "edge"), 3, 1).min(2) + row.reshape(-1, 255)
    return lambda: same(job.read(out, np.int32), cost)


@workload
def floyd_warshall(job: Job, n: int = 768, steps: int = 24) -> Check:
    cost = job.integers(1000, n, n, dtype=np.uint32)
    start, out = job.buffer(cost), job.output(n * n, np.uint32)
    job.build("dynamic")
    job.commands.append(lambda: cl.enqueue_copy(job.queue, out, start))
    for k in range(steps):
        job.launch("floyd_warshall", (n, n), (16, 16), out, n, k)
        cost = np.minimum(cost, cost[:, k, None] + cost[k])
    return lambda: same(job.read(out, np.uint32), cost)


@workload
def edit_distance(job: Job, n: int = 16384, length: int = 37) -> Check:
    words, query = job.integers(4, n, length, dtype=np.uint8), job.integers(4, 40, dtype=np.uint8)
    out = job.output(n, np.int16)
    job.build("dynamic")
    job.launch("edit_distance", (n,), (64,), job.buffer(words), job.buffer(query), out, length)
    row = np.tile(np.arange(41), (n, 1))
    for i in range(length):
        row[:, 1:] = np.minimum(row[:, 1:] + 1, row[:, :-1] + (words[:, i, None] != query))
        row[:, 0] = i + 1
        row = np.minimum.accumulate(row - np.arange(41), 1) + np.arange(41)
    return lambda: same(job.read(out, np.int16), row[:, 40])


@workload
def binomial_255(job: Job, options: int = 512) -> Check:
    spot, out = 0.5 + job.floats(options), job.output(options)
    job.build("dynamic")
    job.launch("binomial", (options * 255,), (255,), job.buffer(spot), out, cl.LocalMemory(1020), cl.LocalMemory(1020))
    value = np.maximum(spot[:, None] * np.exp(0.01 * (2 * np.arange(255) - 254)) - 1, 0)
    for _ in range(254):
        value = 0.49 * value[:, :-1] + 0.51 * value[:, 1:]
    return lambda: close(job.read(out), value, 1e-4)


@workload
def sobel_u8(job: Job, width: int = 1917, height: int = 1079) -> Check:
    a, out = job.integers(64, height, width, dtype=np.uint8), job.output(width * height, np.uint8)
    job.build("filters")
    job.launch("sobel", (rounded_up(width, 16), rounded_up(height, 16)), (16, 16), job.buffer(a), out, width, height)
    taps = np.outer([1, 2, 1], [-1, 0, 1])
    edges = sum(abs((windows(a, (3, 3)) * each).sum((2, 3))) for each in (taps, taps.T))
    return lambda: same(job.read(out, np.uint8), np.pad(np.minimum(edges, 255), 1))


@workload
def median_u8(job: Job, width: int = 1280, height: int = 720) -> Check:
    a, out = job.integers(256, height, width, dtype=np.uint8), job.output(width * height, np.uint8)
    job.build("filters")
    job.launch("median", (width, height), (8, 8), job.buffer(a), out, width, height)
    expected = np.median(windows(np.pad(a, 1, "edge"), (3, 3)), (2, 3))
    return lambda: same(job.read(out, np.uint8), expected)


@workload
def bilateral(job: Job, width: int = 640, height: int = 360) -> Check:
    a, out = job.floats(height, width), job.output(width * height)
    job.build("filters")
    job.launch("bilateral", (width, height), (32, 4), job.buffer(a), out, width, height, 3)
    around = windows(np.pad(a, 3, constant_values=100), (7, 7))[::3]
    reach = np.arange(-3, 4) ** 2
    weight = np.exp(-0.1 * (reach[:, None] + reach) - 8 * (around - a[::3, :, None, None]) ** 2)
    expected = (weight * around).sum((2, 3)) / weight.sum((2, 3))
    return lambda: close(job.read(out).reshape(height, width)[::3], expected)


@workload
def box_blur_tiled(job: Job, width: int = 1024, height: int = 768) -> Check:
    a, out = job.integers(256, height, width, 4, dtype=np.uint8), job.output(4 * width * height, np.uint8)
    job.build("filters")
    job.launch("box_blur", (width, height), (16, 16), job.buffer(a), out, width, height)
    padded = np.pad(a, ((2, 2), (2, 2), (0, 0)), "edge").astype(np.int32)
    expected = np.rint(sum(padded[v : v + height, u : u + width] for v in range(5) for u in range(5)) / 25)
    return lambda: same(job.read(out, np.uint8), expected)


@workload
def nv12_to_rgb(job: Job, width: int = 1920, height: int = 1080) -> Check:
    luma, chroma = (job.integers(256, rows, width, dtype=np.uint8) for rows in (height, height // 2))
    out = job.output(3 * width * height, np.uint8)
    job.build("filters")
    job.launch("nv12_to_rgb", (width, height), None, job.buffer(luma), job.buffer(chroma), out, width)
    c = 298 * (luma.astype(np.int32) - 16) + 128
    u, v = (chroma[:, first::2].repeat(2, 0).repeat(2, 1).astype(np.int32) - 128 for first in (0, 1))
    expected = np.clip(np.stack([c + 409 * v, c - 100 * u - 208 * v, c + 516 * u], 2) >> 8, 0, 255)
    return lambda: same(job.read(out, np.uint8), expected)


@workload
def fir_i16(job: Job, n: int = 500_009, count: int = 63) -> Check:
    signal, taps = job.integers(2000, n + count - 1, dtype=np.int16) - 1000, job.integers(500, count, dtype=np.int16)
    out = job.output(n, np.int16)
    job.build("filters")
    job.launch("fir", (n,), None, job.buffer(signal), job.buffer(taps), out, count)
    expected = np.clip(np.correlate(signal.astype(np.int32), taps.astype(np.int32)) >> 8, -32768, 32767)
    return lambda: same(job.read(out, np.int16), expected)


@workload
def dct_8x8(job: Job, n: int = 1024) -> Check:
    a, out = job.floats(n, n), job.output(n * n)
    basis = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8).astype(np.float32)
    job.build("filters")
    job.launch("dct", (n, n), (8, 8), job.buffer(a), job.buffer(basis), out, n)
    expected = (basis @ a.reshape(n // 8, 8, -1, 8).swapaxes(1, 2) @ basis.T).swapaxes(1, 2)
    return lambda: close(job.read(out), expected)


@workload
def life(job: Job, width: int = 1500, height: int = 1000) -> Check:
    a, out = job.integers(2, height, width, dtype=np.uint8), job.output(width * height, np.uint8)
    job.build("filters")
    job.launch("life", (width * height,), (100,), job.buffer(a), out, width, height)
    around = windows(np.pad(a, 1, "wrap"), (3, 3)).sum((2, 3)) - a
    return lambda: same(job.read(out, np.uint8), (around == 3) | (around == 2) & (a == 1))


@workload
def convolution_layer(job: Job, side: int = 56, channels: int = 32, filters: int = 64) -> Check:
    a, weights = job.floats(channels, side + 2, side + 2), job.floats(filters, channels, 3, 3) - 0.5
    out = job.output(filters * side * side)
    job.build("tensor")
    sizes = (side, side, filters), (8, 8, 1)
    job.launch("convolution_layer", *sizes, job.buffer(a), job.buffer(weights), out, channels, side)
    expected = np.tensordot(weights, windows(a, (3, 3), (1, 2)), ((1, 2, 3), (0, 3, 4)))
    return lambda: close(job.read(out), np.maximum(expected, 0))


@workload
def max_pool(job: Job, side: int = 112, planes: int = 128) -> Check:
    total = planes * side * side // 4
    a, out = job.floats(planes, side, side), job.output(total)
    job.build("tensor")
    job.launch("max_pool", (rounded_up(total, 256),), (256,), job.buffer(a), out, side, total)
    return lambda: same(job.read(out), a.reshape(-1, 2, side // 2, 2).max((1, 3)))


@workload
def product_i8(job: Job, n: int = 384, depth: int = 512) -> Check:
    a, b = (job.integers(256, n, depth, dtype=np.uint8).view(np.int8) for _ in range(2))
    out = job.output(n * n, np.int32)
    job.build("tensor")
    job.launch("quantised_product", (n, n), (8, 8), job.buffer(a), job.buffer(b), out, n, depth)
    expected = a.astype(np.float64) @ b.astype(np.float64).T
    return lambda: same(job.read(out, np.int32), expected)


@workload
def layer_norm_1(job: Job, rows: int = 2000, cols: int = 768) -> Check:
    a, out = job.floats(rows, cols), job.output(rows * cols)
    job.build("tensor")
    job.launch("layer_norm", (rows,), (1,), job.buffer(a), out, cols)
    return lambda: close(job.read(out), (a - a.mean(1, keepdims=True)) / np.sqrt(a.var(1, keepdims=True) + 1e-5))


@workload
def rank_update_f64(job: Job, n: int = 300, depth: int = 250) -> Check:
    a, out = job.floats(n, depth, dtype=np.float64), job.output(n * n, np.float64)
    job.build("tensor")
    job.launch("rank_update", (rounded_up(n, 32), rounded_up(n, 8)), (32, 8), job.buffer(a), out, n, depth)
    return lambda: close(job.read(out, np.float64), a @ a.T, 1e-13)


@workload
def gelu_f16(job: Job, n: int = 2 * M) -> Check:
    a, out = (8 * job.floats(n) - 4).astype(np.float16), job.output(n, np.float16)
    job.build("tensor")
    job.launch("gelu", (n,), (256,), job.buffer(a), out)
    x = a.astype(np.float64)
    return lambda: close(job.read(out, np.float16), x / 2 * (1 + np.tanh(0.7978846 * (x + 0.044715 * x**3))), 5e-4)


@workload
def darts_u64(job: Job, n: int = 32768, throws: int = 200) -> Check:
    hits = job.output(1, np.uint32)
    job.build("integers")
    job.clear(hits)
    job.launch("darts", (n,), (64,), hits, throws)
    state, inside = np.arange(1, n + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15), 0
    for _ in range(throws):
        state ^= state >> 12
        state ^= state << 25
        state ^= state >> 27
        bits = state * np.uint64(0x2545F4914F6CDD1D)
        inside += int(((bits >> 40) ** 2 + (bits >> 16 & 0xFFFFFF) ** 2 < 1 << 48).sum())
    return lambda: same(job.read(hits, np.uint32), inside)


@workload
def crc32(job: Job, n: int = 16384, length: int = 256) -> Check:
    data, out = job.integers(256, n, length, dtype=np.uint8), job.output(n, np.uint32)
    table = np.array([zlib.crc32(bytes([byte])) ^ zlib.crc32(b"\0") for byte in range(256)], np.uint32)
    job.build("integers")
    job.launch("crc32", (n,), None, job.buffer(data), job.buffer(table), out, length)
    expected = [zlib.crc32(row.tobytes()) for row in data]
    return lambda: same(job.read(out, np.uint32), expected)


@workload
def binary_search(job: Job, n: int = 100_000, keys: int = 256 * 1024) -> Check:
    ordered, wanted = np.sort(job.integers(1 << 30, n)), job.integers(1 << 30, keys)
    out = job.output(keys, np.int32)
    job.build("integers")
    job.launch("lower_bound", (keys,), (256,), job.buffer(ordered), job.buffer(wanted), out, n)
    return lambda: same(job.read(out, np.int32), np.searchsorted(ordered, wanted))


@workload
def collatz_u64(job: Job, n: int = 100_000) -> Check:
    out = job.output(n, np.uint16)
    job.build("integers")
    job.launch("collatz", (n,), None, out)
    value, steps = np.arange(1, n + 1, 7), np.zeros(-(-n // 7), int)
    while (going := value != 1).any():
        steps += going
        value = np.where(going, np.where(value % 2, 3 * value + 1, value // 2), 1)
    return lambda: same(job.read(out, np.uint16)[::7], steps)


@workload
def xtea_vectors_1(job: Job, n: int = 64, blocks: int = 512) -> Check:
    out = job.output(16 * n, np.uint32)
    job.build("integers")
    job.launch("xtea", (n,), (1,), out, 12345, blocks)
    b, a = np.indices((n, 16 * blocks), np.uint32)
    for step in range(32):
        a += ((b << 4 ^ b >> 5) + b) ^ (step * 0x9E3779B9 + 12345) % 2**32
        b += ((a << 4 ^ a >> 5) + a) ^ ((step + 1) * 0x9E3779B9 + 12345) % 2**32
    return lambda: same(job.read(out, np.uint32), np.bitwise_xor.reduce(a.reshape(n, blocks, 16), 1))


@workload
def scan_i64_255(job: Job, groups: int = 2048) -> Check:
    a, out = job.integers(1 << 50, groups, 255, dtype=np.int64), job.output(255 * groups, np.int64)
    job.build("integers")
    job.launch("inclusive_scan", (255 * groups,), (255,), job.buffer(a), out, cl.LocalMemory(255 * 8))
    return lambda: same(job.read(out, np.int64), a.cumsum(1))


@workload
def bitonic_global(job: Job, n: int = M // 4) -> Check:
    keys = job.integers(1 << 32, n, dtype=np.uint32)
    start, out = job.buffer(keys), job.output(n, np.uint32)
    job.build("integers")
    job.commands.append(lambda: cl.enqueue_copy(job.queue, out, start))
    for level in range(1, n.bit_length()):
        for gap in reversed(range(level)):
            job.launch("merge_step", (n,), (256,), out, 1 << level, 1 << gap)
    return lambda: same(job.read(out, np.uint32), np.sort(keys))


@workload
def tally_global(job: Job, n: int = M) -> Check:
    a, bins = job.integers(65536, n, dtype=np.uint16), job.output(4096, np.uint32)
    job.build("integers")
    job.clear(bins)
    job.launch("tally", (n,), None, job.buffer(a), bins)
    return lambda: same(job.read(bins, np.uint32), np.bincount(a >> 4))
