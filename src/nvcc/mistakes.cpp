#include "nvcc/mistakes.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

namespace lanewise::nvcc {
namespace {

/// The first three are regular expressions, of which an empty one fits anything. In the last two, \1 and \2 are the
/// groups of `said`.
struct Mistake {
  const char* said = "";
  const char* noted = "";
  const char* written = "";
  const char* message = "";
  const char* help = "";
};

constexpr const char* kCallsHost = "call to __host__ function from __(global|device)__";
constexpr const char* kCallsDevice = "call to __device__ function from __host__";
constexpr const char* kNoMatch = "no matching (member )?function for call to '(.*)'";
constexpr const char* kOnlyOnHost = "'\\2' runs only on the host, so device code cannot call it";
constexpr const char* kHowToPrint = "print with printf, as in printf(\"%d\\\\n\", value)";
constexpr const char* kHowToHold =
    "use an array of a constant size, or pass the kernel a pointer from cudaMalloc and a count";
constexpr const char* kHowToNest = "to share code, make it a __device__ function; to launch it, compile with -rdc=true";

/// The first that fits counts.
constexpr Mistake kMistakes[] = {
    // Launches
    {.said = "call to global function '(.*)' not configured",
     .message = "'\\1' is a kernel, so it needs a grid to run on",
     .help = "launch it, as in \\1<<<blocks, threads>>>(...)"},
    {.said = "kernel call to non-global function '(.*)'",
     .message = "'\\1' is launched, but it is not a kernel",
     .help = "declare it as __global__ void \\1(...), or call it without <<<...>>>"},
    {.said = "too few execution configuration arguments",
     .message = "a launch needs both the number of blocks and the number of threads in each",
     .help = "write <<<blocks, threads>>>"},
    {.said = "invalid operands to binary expression \\('void \\(",
     .written = "[^<]<<[^<].*>>",
     .message = "a launch has three angle brackets on each side",
     .help = "write <<<blocks, threads>>>"},
    {.said = "expected '\\('",
     .written = ">>> *;",
     .message = "this launch has no arguments",
     .help = "add them in parentheses, which are needed even if there are none"},
    {.said = "left operand of comma operator has no effect",
     .written = "<<<|dim3",
     .message = "(x, y) is just y in C++, so the first size is lost",
     .help = "write dim3(x, y)"},
    {.said = "no viable conversion from '(std::)?(vector|array|unique_ptr|shared_ptr)<.*' to '.*\\*'",
     .written = "<<<",
     .help = "a kernel cannot reach the host's containers: copy the data to memory from cudaMalloc, and pass that"},
    {.said = "cannot initialize a parameter of type '(.*\\*)' with an .value of type '(.*\\*)'",
     .written = "<<<",
     .help = "the kernel takes \\1, and a cast would only garble the elements: give both sides one type"},
    {.said = "too (few|many) arguments to function call",
     .written = "<<<",
     .help = "give the kernel one argument for each of its parameters, in the parentheses after >>>"},
    {.said = "reference to __global__ function '(.*)' in __(global|device)__",
     .message = "device code cannot launch the kernel '\\1' in this build",
     .help = kHowToNest},
    {.said = kNoMatch,
     .noted = "call to __global__ function from",
     .message = "'\\2' is a kernel, so device code cannot call it",
     .help = kHowToNest},

    // Declarations
    {.said = "kernel function type .* must have void return type",
     .message = "a kernel cannot return a value",
     .help = "make it void, and store the result through a pointer to memory from cudaMalloc"},
    {.said = "kernel function '(.*)' must be a free function",
     .help = "move it out of the class, and pass it the members that it needs"},
    {.said = "unknown type name '_{0,2}(global|device|host|shared|constant|managed)_{0,2}'",
     .help = "write __\\1__, with two underscores on each side"},
    {.said = "(unknown type name|use of undeclared identifier) '_*half2?'", .help = "add #include <cuda_fp16.h>"},
    {.said = "(unknown type name|use of undeclared identifier) '_*nv_bfloat162?'",
     .help = "add #include <cuda_bf16.h>"},
    {.said = "cannot use variable-length arrays in __|variable length array declaration cannot have 'static'",
     .written = "__shared__",
     .message = "the size of a __shared__ array must be a constant",
     .help =
         "use a constexpr size; or declare it extern __shared__ with [], and launch with <<<blocks, threads, bytes>>>"},
    {.said = "cannot use variable-length arrays in __",
     .message = "in device code, the size of an array must be a constant",
     .help = "use the largest size that is needed, or make the size a template's parameter"},
    {.said = "array type needs an explicit size",
     .written = "__shared__",
     .help = "give it a size; or declare it extern __shared__, and launch with <<<blocks, threads, bytes>>>"},
    {.said = "initialization is not supported for __shared__",
     .message = "a __shared__ variable cannot have an initial value",
     .help = "let one thread assign it, as in if (threadIdx.x == 0), and then call __syncthreads()"},
    {.said = "__shared__ local variables not allowed in __host__",
     .help = "shared memory belongs to a block of threads: declare it in a __global__ or __device__ function"},

    // The two sides
    {.said = "reference to __host__ variable '(cout|cerr|clog)'",
     .message = "device code cannot use std::\\1",
     .help = kHowToPrint},
    {.said = "invalid operands to binary expression \\('(std::)?(basic_)?ostream",
     .noted = kCallsHost,
     .message = "device code cannot write to a stream",
     .help = kHowToPrint},
    {.said = "reference to __host__ variable '(.*)' in",
     .message = "'\\1' is in the host's memory, so device code cannot use it",
     .help = "pass it to the kernel as an argument, or declare it constexpr, __constant__ or __device__"},
    {.said = "no matching function for call to '(s?rand|random|[dl]rand48)'",
     .noted = kCallsHost,
     .message = "'\\1' runs only on the host, so device code cannot call it",
     .help = "give each thread a curandState from <curand_kernel.h>, and draw with curand_uniform"},
    {.said = "no matching function for call to '(cuda[A-Z].*)'",
     .noted = kCallsHost,
     .message = "'\\1' runs only on the host, so device code cannot call it",
     .help = "call it before or after the launch"},
    {.said = "(initialization of|for type) '(const )?(std::[a-z_]+)",
     .noted = kCallsHost,
     .message = "\\3 works only on the host, so device code cannot use it",
     .help = kHowToHold},
    {.said = "no matching constructor for initialization of '([^']*)'",
     .noted = kCallsHost,
     .message = "the constructor of '\\1' runs only on the host, so device code cannot call it",
     .help = "write __host__ __device__ before the constructor"},
    {.said = kNoMatch,
     .noted = "call to __host__ function from __(global|device)__ function, in a library",
     .message = kOnlyOnHost,
     .help = "call it before or after the launch, or write a __device__ function that does its work"},
    {.said = kNoMatch,
     .noted = kCallsHost,
     .message = kOnlyOnHost,
     .help = "write __device__ before it, or __host__ __device__ if the host calls it too"},
    {.said = kNoMatch,
     .noted = kCallsDevice,
     .message = "'\\2' runs only on the device, so the host cannot call it",
     .help = "call it from a kernel; or, if it is yours, write __host__ __device__ before it"},
    {.said = "reference to __device__ function '(.*)' in __host__",
     .message = "'\\1' runs only on the device, so the host cannot call it",
     .help = "if the calling function is meant for the GPU, write __global__ or __device__ before it"},
    {.said = "exists only in device code",
     .help = "if this function is meant for the GPU, write __global__ or __device__ before it"},
    {.said = "cannot use '(throw|try)' in __(global|device)__",
     .help = "device code has no exceptions: use assert, or store a flag that the host reads"},

    // Inside a kernel
    {.said = "no viable overloaded operator\\[\\]|invalid operands to binary|no viable conversion from '.*(uint3|dim3)",
     .written = "(threadIdx|blockIdx|blockDim|gridDim) *[^ .A-Za-z0-9_]",
     .help = "threadIdx, blockIdx, blockDim and gridDim have three parts: write .x, .y or .z after them"},
    {.said = "builtin functions must be directly called",
     .message = "this function is named, but not called",
     .help = "add the parentheses"},
    {.said = "use of undeclared identifier '(__shfl|__shfl_up|__shfl_down|__shfl_xor|__ballot|__any|__all)'",
     .message = "\\1 is gone from CUDA on today's GPUs",
     .help = "write \\1_sync(0xFFFFFFFF, ...), where the first argument has a bit for each lane that takes part"},
    {.said = "no matching function for call to '(atomic[A-Z][A-Za-z]*)'",
     .noted = "take the address of the argument|conversion from '[^*']*' to '[^']*\\*' for 1st",
     .message = "\\1 takes the address of the element that it updates",
     .help = "write & before it, as in \\1(&a[i], value)"},
    {.said = "no matching function for call to '(atomic[A-Z][A-Za-z]*)'",
     .noted = "conversion from '(float|double) \\*'",
     .message = "CUDA has no \\1 for floating-point numbers",
     .help = "loop on atomicCAS over the number's bits, which __float_as_int gives, or work in integers"},
    {.said = "no matching function for call to '(atomic[A-Z][A-Za-z]*)'",
     .noted = "conversion from '[^']*\\*'( \\(aka '[^']*'\\))? to '[^']*\\*' for 1st",
     .message = "CUDA has no \\1 for a pointer of this type",
     .help = "use int, unsigned or unsigned long long, without const or volatile"},

    // The runtime
    {.said = "no matching function for call to '(cudaMalloc|cudaMallocManaged|cudaMallocHost)'",
     .message = "\\1 takes the address of a pointer, and a number of bytes",
     .help = "write \\1(&pointer, count * sizeof(*pointer))"},
    {.said = "no matching function for call to '(cudaMemcpy)'",
     .noted = "requires 4 arguments, but 3",
     .message = "cudaMemcpy also needs the direction of the copy",
     .help = "add cudaMemcpyHostToDevice or cudaMemcpyDeviceToHost as the last argument"},
};

bool fits(const char* pattern, const std::string& text) { return *pattern == 0 || llvm::Regex(pattern).match(text); }

}  // namespace

std::optional<Explanation> explain(const Complaint& complaint) {
  for (const Mistake& mistake : kMistakes) {
    const llvm::Regex said(mistake.said);
    llvm::SmallVector<llvm::StringRef> groups;
    if (!said.match(complaint.message, &groups) || !fits(mistake.noted, complaint.notes) ||
        !fits(mistake.written, complaint.line))
      continue;
    return Explanation{*mistake.message == 0 ? complaint.message : said.sub(mistake.message, groups[0]),
                       said.sub(mistake.help, groups[0])};
  }
  return std::nullopt;
}

}  // namespace lanewise::nvcc
