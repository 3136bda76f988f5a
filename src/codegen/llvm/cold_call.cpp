#include "codegen/llvm/cold_call.h"

#include "codegen/llvm/abi.h"

// In assembly, because GCC lacks the convention.
extern "C" {
#pragma GCC visibility push(hidden)
[[gnu::used]] extern const auto lanewise_access_lanes = &lanewise::cpu::access_lanes;
void lanewise_cold_access_sse();
void lanewise_cold_access_avx();
#pragma GCC visibility pop
}

asm(R"(
  .macro lanewise_cold_access name, move, vector, clear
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
  .irp r, rcx, rdx, rsi, rdi, r8, r9, r10
  push %\r
  .endr
  sub $512, %rsp
  and $-32, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  \move %\vector\n, 32 * \n(%rsp)
  .endr
  \clear
  call *lanewise_access_lanes(%rip)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  \move 32 * \n(%rsp), %\vector\n
  .endr
  lea -56(%rbp), %rsp
  .irp r, r10, r9, r8, rdi, rsi, rdx, rcx
  pop %\r
  .endr
  pop %rbp
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm
  lanewise_cold_access lanewise_cold_access_sse, movaps, xmm, nop
  lanewise_cold_access lanewise_cold_access_avx, vmovaps, ymm, vzeroupper
)");

namespace lanewise::cpu {

void* cold_access_lanes() {
  return reinterpret_cast<void*>(__builtin_cpu_supports("avx") ? &lanewise_cold_access_avx : &lanewise_cold_access_sse);
}

}  // namespace lanewise::cpu
