// A list that only grows, in pieces that are used again. Fresh pages cost more than filling them, and threads that take
// them from the system hold each other up.
#pragma once

#include <cstddef>
#include <mutex>
#include <ranges>
#include <utility>
#include <vector>

#include "runtime/spin_lock.h"

namespace lanewise::checker {

template <class Item>
class Log {
 public:
  Log() = default;
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  Log(Log&&) noexcept = default;
  Log& operator=(Log&&) = delete;
  ~Log() { clear(); }

  bool empty() const { return pieces_.empty(); }
  size_t size() const { return empty() ? 0 : (pieces_.size() - 1) * kPieceItems + pieces_.back().size(); }
  Item& back() { return pieces_.back().back(); }
  auto items() const { return std::views::join(pieces_); }

  void push_back(const Item& item) {
    if (empty() || pieces_.back().size() == kPieceItems) [[unlikely]] {
      add_piece();
    }
    pieces_.back().push_back(item);
  }

  void clear() {
    if (pieces_.size() > 1) {
      const std::lock_guard lock(spares().lock);
      for (Piece& piece : pieces_ | std::views::drop(1)) spares().pieces.push_back(std::move(piece));
    }
    pieces_.clear();
  }

  /// Gives the pieces that no log has back to the system.
  static void release_spares() {
    const std::lock_guard lock(spares().lock);
    spares().pieces = std::vector<Piece>();
  }

 private:
  using Piece = std::vector<Item>;
  struct Spares {
    runtime::SpinLock lock;
    std::vector<Piece> pieces;
  };
  static constexpr size_t kPieceItems = (size_t{32} << 10) / sizeof(Item);

  static Spares& spares() {
    static auto& all = *new Spares;
    return all;
  }

  /// The first starts small, since most logs stay so.
  [[gnu::noinline]] void add_piece() {
    Piece& piece = pieces_.emplace_back();
    if (pieces_.size() == 1) return;
    if (const std::lock_guard lock(spares().lock); !spares().pieces.empty()) {
      piece = std::move(spares().pieces.back());
      spares().pieces.pop_back();
    }
    piece.clear();
    piece.reserve(kPieceItems);
  }

  std::vector<Piece> pieces_;
};

}  // namespace lanewise::checker
