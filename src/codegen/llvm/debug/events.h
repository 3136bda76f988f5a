// What a debug build tells the host as it runs.
//
// An *event* is the start of a line, one lane's write, the return from a call or a wait, or the end of a warp. One
// worker runs warps in a fixed order, so the count of events so far names a state of the launch.
//
//     if (note_line(activation, site, &&mark)) { mark: <the instruction for breakpoints> }
//     arrive();   // May stop the debugger, which then sits just after this call,
//     attend();   // and so this one acts on what it did there before the kernel moves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lanewise::cpu {

/// A count, then that many pairs: an index into `Function::locals`, and the slot of its storage in the `Activation`.
using NameList = const uint32_t*;

/// A line of one Python function, as far as its names go. It is a constant of the generated code.
struct LineSite {
  uint32_t function;  ///< In the front end's module.
  uint32_t depth;     ///< The number of `caller`s.
  NameList names;
  NameList retyped;        ///< These hide those of `names`.
  const LineSite* caller;  ///< If the function is inlined.
};

/// Each call of a generated function has one on its stack. The slots follow it.
struct Activation {
  const LineSite* site;
  const void *pc, *sp, *bp;

  /// Where lane 0's value is, laid out as `types.h` says. The other lanes' follow.
  const std::byte* storage(uint32_t slot) const { return reinterpret_cast<const std::byte* const*>(this + 1)[slot]; }
};

/// One Python frame.
struct KernelFrame {
  const Activation* activation = nullptr;
  const LineSite* site = nullptr;

  explicit operator bool() const { return site != nullptr; }
};

class CallStack {
 public:
  void clear() { calls_.clear(); }
  /// Makes `activation` the innermost. Stacks grow downwards, so those below it have returned.
  void enter(Activation* activation) {
    while (!calls_.empty() && calls_.back() <= activation) calls_.pop_back();
    calls_.push_back(activation);
  }
  const Activation* innermost() const { return calls_.empty() ? nullptr : calls_.back(); }

  /// Counted in Python frames.
  uint32_t depth() const {
    uint32_t frames = 0;
    for (const Activation* call : calls_) frames += 1 + call->site->depth;
    return frames;
  }

  /// The innermost frame for which `test(frame)` holds.
  KernelFrame find(const auto& test) const {
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
      for (const LineSite* site = (*call)->site; site != nullptr; site = site->caller) {
        if (test(KernelFrame{*call, site})) return {*call, site};
      }
    }
    return {};
  }
  /// The frame that a debugger knows by its stack pointer, and by how deeply it is inlined.
  KernelFrame at(uint64_t sp, uint64_t inlined) const {
    return find([&](KernelFrame frame) {
      return reinterpret_cast<uintptr_t>(frame.activation->sp) == sp && frame.site->depth == inlined;
    });
  }

 private:
  std::vector<Activation*> calls_;
};

}  // namespace lanewise::cpu
