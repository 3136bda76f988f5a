#include "cudart/blas/call.h"

#include <cstdio>

#include "cuda_runtime_api.h"
#include "support/text.h"

namespace lanewise::cudart::blas {
namespace {

char nth_letter(std::string_view letters, int index, const char* argument) {
  require_valid(index >= 0 && index < std::ssize(letters), argument);
  return letters[index];
}

void require_success(cudaError_t error) {
  if (error != cudaSuccess) throw Refusal{CUBLAS_STATUS_EXECUTION_FAILED, cudaGetErrorString(error)};
}

}  // namespace

void require_valid(bool is_valid, const char* argument) {
  if (!is_valid) throw Refusal{CUBLAS_STATUS_INVALID_VALUE, cat(argument, " is not valid")};
}

void refuse_unsupported(const std::string& what) {
  throw Refusal{CUBLAS_STATUS_NOT_SUPPORTED, cat(what, " is not supported")};
}

cublasStatus_t status_of(const char* routine, const std::function<void()>& body) {
  try {
    body();
    return CUBLAS_STATUS_SUCCESS;
  } catch (const Refusal& refusal) {
    std::fprintf(stderr, "lanewise: %s: %s\n", routine, refusal.reason.c_str());
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return CUBLAS_STATUS_ALLOC_FAILED;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lanewise: %s: %s\n", routine, error.what());
    return CUBLAS_STATUS_INTERNAL_ERROR;
  }
}

Region region_of(const char* name, const void* data, size_t size, size_t rows, size_t columns, size_t leading,
                 bool is_written) {
  size_t bytes = 0;
  if (rows != 0 && columns != 0 && __builtin_mul_overflow((columns - 1) * leading + rows, size, &bytes))
    bytes = SIZE_MAX;
  return {name, data, bytes, size, is_written, rows * size, leading * size};
}

void Call::pointers(const char* name, const void* list, int count) {
  array(name, static_cast<const void* const*>(list), count);
  work_.follows_pointers = true;
}

Factor Call::factor(const char* name, const void* number, size_t bytes) {
  require_valid(number != nullptr, name);
  Factor factor;
  if (context_.pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
    note({name, factor.on_device = number, bytes, bytes, false});
    return factor;
  }
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, number) == cudaSuccess && attributes.type == cudaMemoryTypeDevice) {
    throw Refusal{CUBLAS_STATUS_INVALID_VALUE, cat(name, " is in device memory, and the pointer mode is the host's")};
  }
  std::memcpy(factor.copy, number, bytes);
  return factor;
}

void Call::require_shape(const char* name, int64_t rows, int64_t columns, int64_t leading) {
  if (rows < 0 || columns < 0 || leading < std::max<int64_t>(rows, 1)) {
    throw Refusal{CUBLAS_STATUS_INVALID_VALUE, cat(name, " cannot have ", rows, " rows and ", columns,
                                                   " columns with a leading dimension of ", leading)};
  }
}

void Call::submit(std::function<void()> run) {
  work_.run = std::move(run);
  require_success(submit_library_work(context_.stream, work_));
}

void Call::wait() const { require_success(cudaStreamSynchronize(context_.stream)); }

char letter_of(cublasOperation_t operation) { return nth_letter("NTC", operation, "the operation"); }
char letter_of(cublasFillMode_t triangle) { return nth_letter("LU", triangle, "uplo"); }
char letter_of(cublasDiagType_t diagonal) { return nth_letter("NU", diagonal, "diag"); }
char letter_of(cublasSideMode_t side) { return nth_letter("LR", side, "side"); }

}  // namespace lanewise::cudart::blas
