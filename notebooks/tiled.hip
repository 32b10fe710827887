// The GEMM loop of the lesson on costs, with the size of a wave's tile left open: -DROWS=2 -DCOLUMNS=2 is 64 by 64.
// Four waves stand two by two. a and b hold their tiles in the order in which they are read.
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef float sums __attribute__((ext_vector_type(16)));
struct alignas(16) Piece { half4 low, high; };

extern "C" __global__ __launch_bounds__(256) void gemm(const Piece *a, const Piece *b, sums *c, int tiles) {
  constexpr int A = 128 * ROWS, B = 128 * COLUMNS;
  __shared__ Piece tile[2][A + B];
  int thread = threadIdx.x, lane = thread % 64, row = thread / 128, column = thread / 64 % 2;
  sums sum[ROWS][COLUMNS] = {};
  for (int i = thread; i < A + B; i += 256) tile[0][i] = i < A ? a[i] : b[i - A];
#pragma nounroll
  for (int k = 0; k < tiles; k++) {
    __syncthreads();
    a += A, b += B;
    Piece next[(A + B) / 256];
#pragma unroll
    for (int i = 0; i < (A + B) / 256; i++) next[i] = *(256 * i + thread < A ? &a[256 * i + thread] : &b[256 * i + thread - A]);
#pragma unroll
    for (int r = 0; r < ROWS; r++)
#pragma unroll
      for (int s = 0; s < COLUMNS; s++) {
        Piece x = tile[k & 1][(row * ROWS + r) * 64 + lane], y = tile[k & 1][A + (column * COLUMNS + s) * 64 + lane];
        sum[r][s] = __builtin_amdgcn_mfma_f32_32x32x8f16(x.low, y.low, sum[r][s], 0, 0, 0);
        sum[r][s] = __builtin_amdgcn_mfma_f32_32x32x8f16(x.high, y.high, sum[r][s], 0, 0, 0);
      }
#pragma unroll
    for (int i = 0; i < (A + B) / 256; i++) tile[~k & 1][256 * i + thread] = next[i];
  }
#pragma unroll
  for (int i = 0; i < ROWS * COLUMNS; i++) c[256 * i + thread] = sum[i / COLUMNS][i % COLUMNS];
}
