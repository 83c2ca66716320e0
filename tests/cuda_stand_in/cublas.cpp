// cuBLAS's products, which check their operands and compute nothing. The descriptors of cuBLASLt
// need no GPU, so they are left to the real library.
#include <cublasLt.h>
#include <cublas_v2.h>

#include "tests/cuda_stand_in/handles.h"
#include "tests/cuda_stand_in/memory.h"
#include "tests/cuda_stand_in/streams.h"

namespace nvfuser_bench::stand_in {

namespace {

struct Blas {
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
};

using BlasHandles = Handles<cublasHandle_t, Blas>;

cublasStatus_t blasCall(const char* function, const Body& body) {
  return runtimeCall(function, body) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                    : CUBLAS_STATUS_EXECUTION_FAILED;
}

// Stored column by column.
struct Matrix {
  const void* start;
  cudaDataType type;
  int64_t leadingSize;
  int64_t batchStride;
};

void checkMatrix(const char* what, const Matrix& matrix, cublasOperation_t operation, int64_t rows,
                 int64_t columns, int64_t batches) {
  if (operation != CUBLAS_OP_N) {
    std::swap(rows, columns);
  }
  require(matrix.leadingSize >= std::max<int64_t>(rows, 1), cudaErrorInvalidValue, what, " has ",
          rows, " rows, but a leading dimension of ", matrix.leadingSize);
  const int64_t elementBytes = matrix.type == CUDA_R_64F ? 8 : matrix.type == CUDA_R_32F ? 4 : 2;
  const int64_t span =
      (batches - 1) * matrix.batchStride + (columns - 1) * matrix.leadingSize + rows;
  requireOnDevice(matrix.start, rows * columns * batches == 0 ? 0 : span * elementBytes, what);
}

cublasStatus_t checkProduct(cublasHandle_t handle, cublasOperation_t onA, cublasOperation_t onB,
                            int m, int n, int k, const Matrix& a, const Matrix& b, const Matrix& c,
                            int batches = 1) {
  return blasCall("cublasGemm", [&] {
    BlasHandles::at(handle);
    checkMatrix("A", a, onA, m, k, batches);
    checkMatrix("B", b, onB, k, n, batches);
    checkMatrix("C", c, CUBLAS_OP_N, m, n, batches);
  });
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return blasCall(__func__, [&] { *handle = BlasHandles::create(); });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return blasCall(__func__, [&] { BlasHandles::destroy(handle); });
}

cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t stream) {
  return blasCall(__func__, [&] { requireStream(stream); });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t, void* workspace, size_t bytes) {
  return blasCall(__func__, [&] { requireOnDevice(workspace, bytes, "the workspace"); });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return blasCall(__func__, [&] { BlasHandles::at(handle).mathMode = mode; });
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return blasCall(__func__, [&] { *mode = BlasHandles::at(handle).mathMode; });
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t onA,
                                          cublasOperation_t onB, int m, int n, int k, const void*,
                                          const void* a, cudaDataType aType, int lda,
                                          long long aStride, const void* b, cudaDataType bType,
                                          int ldb, long long bStride, const void*, void* c,
                                          cudaDataType cType, int ldc, long long cStride,
                                          int batches, cublasComputeType_t, cublasGemmAlgo_t) {
  return checkProduct(handle, onA, onB, m, n, k, {a, aType, lda, aStride}, {b, bType, ldb, bStride},
                      {c, cType, ldc, cStride}, batches);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t onA, cublasOperation_t onB,
                            int m, int n, int k, const void*, const void* a, cudaDataType aType,
                            int lda, const void* b, cudaDataType bType, int ldb, const void*,
                            void* c, cudaDataType cType, int ldc, cublasComputeType_t,
                            cublasGemmAlgo_t) {
  return checkProduct(handle, onA, onB, m, n, k, {a, aType, lda, 0}, {b, bType, ldb, 0},
                      {c, cType, ldc, 0});
}

#define NVFUSER_TYPED_PRODUCTS(single, batched, Type, kType)                                    \
  cublasStatus_t batched(cublasHandle_t handle, cublasOperation_t onA, cublasOperation_t onB,   \
                         int m, int n, int k, const Type*, const Type* a, int lda,              \
                         long long aStride, const Type* b, int ldb, long long bStride,          \
                         const Type*, Type* c, int ldc, long long cStride, int batches) {       \
    return checkProduct(handle, onA, onB, m, n, k, {a, kType, lda, aStride},                    \
                        {b, kType, ldb, bStride}, {c, kType, ldc, cStride}, batches);           \
  }                                                                                             \
  cublasStatus_t single(cublasHandle_t handle, cublasOperation_t onA, cublasOperation_t onB,    \
                        int m, int n, int k, const Type* alpha, const Type* a, int lda,         \
                        const Type* b, int ldb, const Type* beta, Type* c, int ldc) {           \
    return batched(handle, onA, onB, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1); \
  }
NVFUSER_TYPED_PRODUCTS(cublasSgemm, cublasSgemmStridedBatched, float, CUDA_R_32F)
NVFUSER_TYPED_PRODUCTS(cublasDgemm, cublasDgemmStridedBatched, double, CUDA_R_64F)
#undef NVFUSER_TYPED_PRODUCTS

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int /*wanted*/,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  return blasCall(__func__, [&] {
    results[0] = {};
    *count = 1;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t, const void*, const void* a,
                              cublasLtMatrixLayout_t, const void* b, cublasLtMatrixLayout_t,
                              const void*, const void*, cublasLtMatrixLayout_t, void* d,
                              cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t*, void* workspace,
                              size_t workspaceBytes, cudaStream_t stream) {
  return blasCall(__func__, [&] {
    requireStream(stream);
    requireOnDevice(a, 1, "A");
    requireOnDevice(b, 1, "B");
    requireOnDevice(d, 1, "D");
    requireOnDevice(workspace, workspaceBytes, "the workspace");
  });
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
