// Whether the lanes of a warp can run in lock step, and still meet as independent threads would.
#pragma once

#include <optional>

#include "ir/module.h"

namespace lanewise::analysis {

/// On a GPU, a lane at a warp operation waits until each live lane of its mask has come to an operation of the same
/// kind with the same mask, on any line and in any iteration. In lock step it goes on at once, without the lanes that
/// are set aside in another arm or behind a loop. Nobody can tell, if those could not have come:
///
///     if t < 32:                   if t < 16:
///         v += shfl(ALL, v, 1)         v = shfl(ALL, v, 16)
///     syncthreads()                    return
///     w = shfl(ALL, w, 1)          w = shfl(ALL, w, 16)
///
/// On the left, the others would have to pass a barrier first. On the right they do come. This is true unless it can
/// prove, for every warp operation of the kernel, that no lane which is set aside can reach one that would pair with
/// it, or that its mask names only the lanes that are there.
///
/// Needs calls inlined, and every access to name its buffer. It proves more after `simplify`.
bool lanes_may_meet_apart(const ir::Module& module, std::optional<Dim3> block);

}  // namespace lanewise::analysis
