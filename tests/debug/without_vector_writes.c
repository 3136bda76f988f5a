// Preloaded into gdb, this refuses to write vector registers, as Linux refuses gdb 13 on a processor with AMX.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <linux/ptrace.h>

long ptrace(int request, int process, long address, void* data) {
  if (request == PTRACE_SETREGSET && address == NT_X86_XSTATE) {
    errno = EFAULT;
    return -1;
  }
  return ((long (*)(int, int, long, void*))dlsym(RTLD_NEXT, "ptrace"))(request, process, address, data);
}
