#include "codegen/llvm/cold_call.h"

// In assembly, because GCC lacks the convention.
extern "C" {
#pragma GCC visibility push(hidden)
void lanewise_cold_call_xmm();
void lanewise_cold_call_ymm();
void lanewise_cold_call_zmm();
void lanewise_cold_maths_call_xmm();
void lanewise_cold_maths_call_ymm();
void lanewise_cold_maths_call_zmm();
#pragma GCC visibility pop
}

asm(R"(
  .macro lanewise_each_vector action, move, vector, first
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  .if \n >= \first
  \action \move, %\vector\n, 64 * \n
  .endif
  .endr
  .ifc \vector, zmm
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  \action \move, %zmm\n, 64 * \n
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  \action kmovq, %k\n, 2048 + 8 * \n
  .endr
  .endif
  .endm

  .macro lanewise_save move, register, offset:vararg
  \move \register, \offset(%rsp)
  .endm
  .macro lanewise_restore move, register, offset:vararg
  \move \offset(%rsp), \register
  .endm

  .macro lanewise_cold_call name, move, vector, is_maths, clear
  .pushsection .text
  .p2align 4
  .type \name, @function
\name:
  .cfi_startproc
  endbr64
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rax
  push %\r
  .endr
  sub $2112, %rsp
  and $-64, %rsp
  lanewise_each_vector lanewise_save, \move, \vector, \is_maths
  \clear
  call *%r10
  lanewise_each_vector lanewise_restore, \move, \vector, \is_maths
  .if \is_maths
  mov -72(%rbp), %rax
  .endif
  lea -64(%rbp), %rsp
  .irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbp
  pop %\r
  .endr
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm
  lanewise_cold_call lanewise_cold_call_xmm, movaps, xmm, 0, nop
  lanewise_cold_call lanewise_cold_call_ymm, vmovaps, ymm, 0, vzeroupper
  lanewise_cold_call lanewise_cold_call_zmm, vmovaps, zmm, 0, vzeroupper
  lanewise_cold_call lanewise_cold_maths_call_xmm, movaps, xmm, 1, nop
  lanewise_cold_call lanewise_cold_maths_call_ymm, vmovaps, ymm, 1, nop
  lanewise_cold_call lanewise_cold_maths_call_zmm, vmovaps, zmm, 1, nop
)");

namespace lanewise::cpu {

void* find_cold_call(std::string_view name) {
  const auto widest = [](void (*xmm)(), void (*ymm)(), void (*zmm)()) {
    return reinterpret_cast<void*>(__builtin_cpu_supports("avx512bw") ? zmm
                                   : __builtin_cpu_supports("avx")    ? ymm
                                                                      : xmm);
  };
  if (name == kColdCallName) return widest(lanewise_cold_call_xmm, lanewise_cold_call_ymm, lanewise_cold_call_zmm);
  if (name != kColdMathsCallName) return nullptr;
  return widest(lanewise_cold_maths_call_xmm, lanewise_cold_maths_call_ymm, lanewise_cold_maths_call_zmm);
}

}  // namespace lanewise::cpu
