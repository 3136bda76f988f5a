// cuBLASLt. It has one algorithm here, which needs no workspace.
#include <array>
#include <span>
#include <utility>

#include "cublasLt.h"
#include "cudart/blas/product.h"
#include "support/text.h"

struct cublasLtContext {};
struct cublasLtMatmulPreferenceOpaque {};

// Each field has the size that its attribute is documented to have.
struct cublasLtMatrixLayoutOpaque {
  int32_t type, order;
  uint64_t rows, columns;
  int64_t leading;
  int32_t batch = 1;
  int64_t stride = 0;
};

struct cublasLtMatmulDescOpaque {
  int32_t compute_type, factor_type, pointer_mode = 0, transa = 0, transb = 0, bias_type = -1;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void *bias = nullptr, *auxiliary = nullptr;
  int64_t bias_stride = 0, auxiliary_leading = 0, auxiliary_stride = 0;
};

namespace lanewise::cudart::blas {
namespace {

std::span<std::byte> storage_of(auto& field) { return std::as_writable_bytes(std::span(&field, 1)); }

std::span<std::byte> attribute_of(cublasLtMatrixLayoutOpaque& layout, cublasLtMatrixLayoutAttribute_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return storage_of(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return storage_of(layout.order);
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return storage_of(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS: return storage_of(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD: return storage_of(layout.leading);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return storage_of(layout.batch);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return storage_of(layout.stride);
  }
  refuse_unsupported(cat("the attribute ", static_cast<int>(attribute)));
}

std::span<std::byte> attribute_of(cublasLtMatmulDescOpaque& product, cublasLtMatmulDescAttributes_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return storage_of(product.compute_type);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return storage_of(product.factor_type);
    case CUBLASLT_MATMUL_DESC_POINTER_MODE: return storage_of(product.pointer_mode);
    case CUBLASLT_MATMUL_DESC_TRANSA: return storage_of(product.transa);
    case CUBLASLT_MATMUL_DESC_TRANSB: return storage_of(product.transb);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return storage_of(product.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return storage_of(product.bias);
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return storage_of(product.bias_stride);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return storage_of(product.auxiliary);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return storage_of(product.auxiliary_leading);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return storage_of(product.auxiliary_stride);
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return storage_of(product.bias_type);
  }
  refuse_unsupported(cat("the attribute ", static_cast<int>(attribute)));
}

cublasStatus_t set_attribute(const char* routine, auto* object, auto attribute, const void* value, size_t bytes) {
  return status_of(routine, [&] {
    require_valid(object != nullptr, "the descriptor");
    const std::span<std::byte> field = attribute_of(*object, attribute);
    require_valid(value != nullptr && bytes == field.size(), "the value's size");
    std::memcpy(field.data(), value, bytes);
  });
}

cublasStatus_t get_attribute(const char* routine, auto* object, auto attribute, void* value, size_t bytes,
                             size_t* written) {
  return status_of(routine, [&] {
    require_valid(object != nullptr, "the descriptor");
    const std::span<std::byte> field = attribute_of(*object, attribute);
    require_valid(bytes == 0 ? written != nullptr : value != nullptr && bytes == field.size(), "the value's size");
    if (bytes != 0) std::memcpy(value, field.data(), bytes);
    if (written != nullptr) *written = field.size();
  });
}

template <class Object>
cublasStatus_t create_object(const char* routine, Object** object, Object value) {
  return status_of(routine, [&] {
    require_valid(object != nullptr, "the descriptor");
    if (!why_no_blas().empty()) throw Refusal{CUBLAS_STATUS_NOT_INITIALIZED, why_no_blas()};
    *object = new Object(value);
  });
}

cublasStatus_t destroy_object(auto* object) {
  delete object;
  return CUBLAS_STATUS_SUCCESS;
}

int as_dimension(auto size) {
  if (!std::in_range<int>(size)) refuse_unsupported("a dimension of more than 31 bits");
  return static_cast<int>(size);
}

/// One that is stored row after row is the transpose of one that is not.
Matrix matrix_of(const char* name, const void* data, cublasLtMatrixLayout_t layout, int32_t operation, int batch) {
  require_valid(layout != nullptr && (layout->batch == batch || layout->batch == 1), "a matrix's layout");
  Matrix x{name,
           static_cast<cudaDataType>(layout->type),
           data,
           as_dimension(layout->rows),
           as_dimension(layout->columns),
           as_dimension(layout->leading),
           layout->batch == 1 ? 0 : layout->stride};
  x.operation = letter_of(static_cast<cublasOperation_t>(operation));
  if (layout->order == CUBLASLT_ORDER_COL) return x;
  if (layout->order != CUBLASLT_ORDER_ROW || x.operation == 'C') refuse_unsupported("this order of a matrix");
  std::swap(x.rows, x.columns);
  x.operation = x.operation == 'N' ? 'T' : 'N';
  return x;
}

Epilogue epilogue_of(const cublasLtMatmulDescOpaque& description, const Matrix& d) {
  using enum Epilogue::Activation;
  if (description.epilogue == CUBLASLT_EPILOGUE_DEFAULT) return {};
  if (d.operation != 'N') refuse_unsupported("an epilogue on a result that is stored row after row");
  const auto vector = [&](int size) {
    const auto type = description.bias_type < 0 ? d.type : static_cast<cudaDataType>(description.bias_type);
    return Matrix{"the bias", type, description.bias, size, 1, std::max(size, 1), description.bias_stride};
  };
  const Matrix before{"the auxiliary matrix",
                      d.type,
                      description.auxiliary,
                      d.rows,
                      d.columns,
                      as_dimension(description.auxiliary_leading),
                      description.auxiliary_stride};
  switch (description.epilogue) {
    case CUBLASLT_EPILOGUE_RELU: return {{}, {}, Relu};
    case CUBLASLT_EPILOGUE_BIAS: return {vector(d.rows)};
    case CUBLASLT_EPILOGUE_RELU_BIAS: return {vector(d.rows), {}, Relu};
    case CUBLASLT_EPILOGUE_GELU: return {{}, {}, Gelu};
    case CUBLASLT_EPILOGUE_GELU_BIAS: return {vector(d.rows), {}, Gelu};
    case CUBLASLT_EPILOGUE_GELU_AUX: return {{}, before, Gelu};
    case CUBLASLT_EPILOGUE_GELU_AUX_BIAS: return {vector(d.rows), before, Gelu};
    case CUBLASLT_EPILOGUE_DGELU: return {{}, before, GeluGradient};
    case CUBLASLT_EPILOGUE_DGELU_BGRAD: return {{}, before, GeluGradient, vector(d.rows), 'D'};
    case CUBLASLT_EPILOGUE_BGRADA: return {{}, {}, None, vector(d.rows), 'A'};
    case CUBLASLT_EPILOGUE_BGRADB: return {{}, {}, None, vector(d.columns), 'B'};
    default: refuse_unsupported(cat("the epilogue ", description.epilogue));
  }
}

Product described_product(cublasLtMatmulDesc_t description, std::array<const void*, 4> data,
                          std::array<cublasLtMatrixLayout_t, 4> layouts) {
  require_valid(description != nullptr && layouts[3] != nullptr, "a descriptor");
  if (description->pointer_mode != CUBLASLT_POINTER_MODE_HOST &&
      description->pointer_mode != CUBLASLT_POINTER_MODE_DEVICE) {
    refuse_unsupported("a vector of factors");
  }
  const int batch = layouts[3]->batch;
  const Matrix d = matrix_of("D", data[3], layouts[3], CUBLAS_OP_N, batch);
  return {matrix_of("A", data[0], layouts[0], description->transa, batch),
          matrix_of("B", data[1], layouts[1], description->transb, batch),
          matrix_of("C", data[2], layouts[2], CUBLAS_OP_N, batch),
          d,
          static_cast<cudaDataType>(description->factor_type),
          batch,
          epilogue_of(*description, d)};
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create_object(__func__, handle, {}); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy_object(handle); }
size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return create_object(__func__, layout, {type, CUBLASLT_ORDER_COL, rows, columns, leading});
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy_object(layout); }
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute, const void* value,
                                                size_t bytes) {
  return set_attribute(__func__, layout, attribute, value, bytes);
}
cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute, void* value, size_t bytes,
                                                size_t* written) {
  return get_attribute(__func__, layout, attribute, value, bytes, written);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* description, cublasComputeType_t compute_type,
                                        cudaDataType factor_type) {
  return create_object(__func__, description, {compute_type, factor_type});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t description) { return destroy_object(description); }
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t description,
                                              cublasLtMatmulDescAttributes_t attribute, const void* value,
                                              size_t bytes) {
  return set_attribute(__func__, description, attribute, value, bytes);
}
cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t description,
                                              cublasLtMatmulDescAttributes_t attribute, void* value, size_t bytes,
                                              size_t* written) {
  return get_attribute(__func__, description, attribute, value, bytes, written);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create_object(__func__, preference, {});
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy_object(preference);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t /*attribute*/,
                                                    const void* value, size_t /*bytes*/) {
  return preference != nullptr && value != nullptr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t description,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t /*preference*/, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[], int* count) {
  return status_of(__func__, [&] {
    require_valid(wanted > 0 && results != nullptr && count != nullptr, "the room for results");
    *count = 0;
    check_product(described_product(description, {}, {a, b, c, d}));
    results[(*count)++] = {};
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/, size_t /*bytes*/,
                              cudaStream_t stream) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  return status_of(__func__, [&] {
    const Product product = described_product(description, {a, b, c, d}, {a_layout, b_layout, c_layout, d_layout});
    Call call("cublasLtMatmul", {stream, static_cast<cublasPointerMode_t>(description->pointer_mode)});
    submit_product(call, product, alpha, beta);
  });
}

}  // extern "C"
}  // namespace lanewise::cudart::blas
