// Messages are written in CUDA's words. These put them in the words that the kernel is written in.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ir/forward.h"
#include "ir/index_space.h"
#include "ir/source.h"

namespace lanewise::ir {

/// `advice`, which must hold none of the user's own names, in `vocabulary`. Of several phrases that match, the first
/// counts.
std::string respell(std::string_view advice, std::span<const Phrase> vocabulary);

/// The `Source::module` of CUDA C++ that a Python kernel links.
inline constexpr std::string_view kLinkedModule = "<linked>";

/// Whether the code at `span` was written in CUDA C++.
bool is_cpp_at(const Module& module, Span span);

/// The module's own, or that of CUDA C++.
std::span<const Phrase> vocabulary_of(const Module& module, Span span = {});

/// Whether a thread's name says all about where it is. A folded launch's positions depend on its sizes, so they are
/// given as the device has them.
inline bool has_global_ids(const std::optional<IndexSpace>& space) { return space && !space->is_folded; }

/// "block (1, 0, 0)", or "work-group (0, 1)".
std::string name_block(const std::optional<IndexSpace>& space, Dim3 block);
/// "thread (3, 0, 0)", or "work-item (0, 35)" with its global id. `size` is the block's.
std::string name_thread(const std::optional<IndexSpace>& space, Dim3 thread, Dim3 block, Dim3 size);

}  // namespace lanewise::ir
