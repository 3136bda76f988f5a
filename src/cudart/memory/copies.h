// The ways in for copies and fills.
#pragma once

#include "cudart/work.h"

namespace lanewise::cudart {

/// On the legacy stream, and waiting where CUDA does.
void copy_now(const CopyWork& work);
void fill_now(const FillWork& work);

/// Waits only if one side is memory of the host's that is not pinned.
void copy_async(const CopyWork& work, cudaStream_t stream);
void fill_async(const FillWork& work, cudaStream_t stream);

}  // namespace lanewise::cudart
