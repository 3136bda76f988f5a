/* The omp.h of the host's compiler, whose runtime the program will use, without an attribute that Clang cannot read. */
#pragma once

#ifdef __LANEWISE_OMP_H
#define __malloc__(...) __malloc__
#include __LANEWISE_OMP_H
#undef __malloc__
#else
#error "the host's compiler has no omp.h"
#endif
