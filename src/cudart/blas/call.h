// One call of cuBLAS: its arguments are tested and noted one by one, and its work is then queued.
#pragma once

#include <cstring>
#include <memory>
#include <new>

#include "cublas_api.h"
#include "cudart/blas/openblas.h"
#include "cudart/library_work.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

namespace lanewise::cudart::blas {

/// Thrown to end a call.
struct Refusal {
  cublasStatus_t status;
  std::string reason;
};

void require_valid(bool is_valid, const char* argument);
[[noreturn]] void refuse_unsupported(const std::string& what);
/// The status of `body`. The reason for a refusal goes to the standard error, as cuBLAS's own does.
cublasStatus_t status_of(const char* routine, const std::function<void()>& body);

/// A number such as alpha. On the host it is read at the call, and on the device when the work's turn comes.
struct Factor {
  const void* address() const { return on_device != nullptr ? on_device : copy; }
  template <class T>
  T as() const {
    T value;
    std::memcpy(&value, address(), sizeof value);
    return value;
  }

  const void* on_device = nullptr;
  alignas(16) char copy[16] = {};
};

/// Of a matrix whose elements have `size` bytes.
Region region_of(const char* name, const void* data, size_t size, size_t rows, size_t columns, size_t leading,
                 bool is_written);

class Call {
 public:
  Call(const char* routine, const cublasContext& context) : work_{routine}, context_(context) {}

  const std::string& routine() const { return work_.routine; }

  Factor factor(const char* name, const void* number, size_t bytes);
  template <class T>
  Factor factor(const char* name, const T* number) {
    return factor(name, number, sizeof(T));
  }
  void note(const Region& region) { work_.regions.push_back(region); }
  /// These note memory, which the work writes unless it is const.
  template <class T>
  T* array(const char* name, T* data, size_t count) {
    return columns_at(name, data, count, 1, count);
  }
  template <class T>
  T* vector(const char* name, T* data, int count, int step) {
    return columns_at(name, data, 1, std::max(count, 0), std::abs(int64_t{step}));
  }
  template <class T>
  T* matrix(const char* name, T* data, int rows, int columns, int leading) {
    require_shape(name, rows, columns, leading);
    return columns_at(name, data, rows, columns, leading);
  }
  void pointers(const char* name, const void* list, int count);
  static void require_shape(const char* name, int64_t rows, int64_t columns, int64_t leading);

  void submit(std::function<void()> run);
  /// Queues a routine of the BLAS. The arguments are those of its Fortran form.
  template <class... Arguments>
  void forward(std::string name, Arguments... arguments) {
    submit([=] { fortran(name, arguments...); });
  }
  /// For a result on the host, it waits.
  template <class T>
  void give(T* result, auto compute) {
    require_valid(result != nullptr, "result");
    if (context_.pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
      array("result", result, 1);
      return submit([=] { *result = compute(); });
    }
    const auto value = std::make_shared<T>();
    submit([=] { *value = compute(); });
    wait();
    *result = *value;
  }

 private:
  template <class T>
  T* columns_at(const char* name, T* data, size_t rows, size_t columns, size_t leading) {
    note(region_of(name, data, sizeof(T), rows, columns, leading, !std::is_const_v<T>));
    return data;
  }
  void wait() const;

  LibraryWork work_;
  cublasContext context_;
};

/// The BLAS's letters for these.
char letter_of(cublasOperation_t operation);
char letter_of(cublasFillMode_t triangle);
char letter_of(cublasDiagType_t diagonal);
char letter_of(cublasSideMode_t side);

}  // namespace lanewise::cudart::blas
