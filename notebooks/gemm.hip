// The inner loop of a GEMM, with two buffers in LDS: while the matrix cores work on one tile, the next is on its way.
// a and b end in one tile of padding, which the last trip loads and does not use.
// It has a race, on purpose. gemm.s is the output of clang 22.1.8 for
//   clang -x hip --offload-device-only --offload-arch=gfx942 -nogpuinc -nogpulib -fuse-cuid=none -O2 -S gemm.hip -o gemm.s
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef float float4 __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
gemm(const half4 *__restrict__ a, const half4 *__restrict__ b, float4 *__restrict__ c, int tiles) {
  __attribute__((shared)) half4 tile_a[2][256], tile_b[2][256];
  unsigned thread = __builtin_amdgcn_workitem_id_x(), lane = thread % 64;
  float4 sum = {};
  tile_a[0][thread] = a[thread];
  tile_b[0][thread] = b[thread];
  int k = 0;
#pragma nounroll
  do {
    a += 256, b += 256;
    half4 next_a = a[thread], next_b = b[thread];
    __builtin_amdgcn_s_barrier();
    for (int j = 0; j < 2; j++)
      sum = __builtin_amdgcn_mfma_f32_16x16x16f16(
          tile_a[k & 1][lane + 64 * j + (thread & 128)], tile_b[k & 1][lane + 64 * j + (thread & 64) * 2], sum, 0, 0, 0);
    k++;
    tile_a[k & 1][thread] = next_a;
    tile_b[k & 1][thread] = next_b;
  } while (k < tiles);
  c[thread] = sum;
}
