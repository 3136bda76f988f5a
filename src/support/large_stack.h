// Every walk over a syntax tree or the IR is recursive, and the caller's thread may have a stack of a few pages.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace lanewise {

namespace detail {
void run_on_large_stack(const std::function<void()>& work);
}

/// Returns `work()`, which runs on the calling thread but on a stack with room for the deepest kernel that the front
/// end accepts. It costs a few system calls, and nothing inside another such call.
auto on_large_stack(const auto& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    detail::run_on_large_stack(std::cref(work));
  } else {
    std::optional<decltype(work())> result;
    detail::run_on_large_stack([&] { result.emplace(work()); });
    return std::move(*result);
  }
}

/// Shares something that holds IR, whose destructor is such a walk too.
template <class Tree>
std::shared_ptr<const Tree> share_tree(Tree tree) {
  return {new Tree(std::move(tree)), [](const Tree* held) { on_large_stack([&] { delete held; }); }};
}

}  // namespace lanewise
