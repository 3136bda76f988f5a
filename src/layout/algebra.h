// CuTe's algebra of layouts. Where no layout is the answer, these throw `LayoutError`.
#pragma once

#include <optional>
#include <vector>

#include "layout/layout.h"

namespace lanewise::layout {

/// A layout that applies to the whole of another, or a tiler for each of its first modes.
struct Tiler {
  std::optional<Layout> whole;
  std::vector<Tiler> modes = {};
};

Layout flatten(const Layout& layout);
/// The same function of an index, with the fewest modes.
Layout coalesce(const Layout& layout);
/// `outer(inner(c))`, for the coordinates of `inner`.
Layout composition(const Layout& outer, const Tiler& inner);
/// The increasing layout of the places at which copies of `layout` fill its gaps and reach `size`.
Layout complement(const Layout& layout, int64_t size = 1);
/// `layout(result(i)) == i`, for the longest run of offsets from 0 that whole modes reach.
Layout right_inverse(const Layout& layout);
/// `result(layout(i)) == i`.
Layout left_inverse(const Layout& layout);

/// (within a tile, which tile), for the whole layout or in each mode.
Layout logical_divide(const Layout& layout, const Tiler& tiler);
/// As `logical_divide`, with all the modes within a tile gathered first and the others second.
Layout zipped_divide(const Layout& layout, const Tiler& tiler);
/// (within a copy of `block`, which copy), with the copies arranged as `tiler` says.
Layout logical_product(const Layout& block, const Tiler& tiler);
Layout zipped_product(const Layout& block, const Tiler& tiler);
/// Makes each mode of the second half of a zipped layout a mode of its own.
Layout unpack_rest(const Layout& zipped);
/// Each mode runs through a block, and then to the next.
Layout blocked_product(const Layout& block, const Layout& tiler);
/// Each mode runs through the copies first, so that the blocks interleave.
Layout raked_product(const Layout& block, const Layout& tiler);

/// Shares a tile among threads. Each holds a patch of the shape of `values`, and `threads` numbers the patches.
struct TiledCopy {
  TiledCopy(const Layout& threads, const Layout& values);

  Layout owners;  ///< From the tile's coordinates to `thread + threads.size() * value`.
  Layout layout;  ///< From (thread, value) to the tile's column-major index.

  Nested tile() const;
  /// From (thread, value) to an offset in `data`, with a third mode for the tile if `data` holds several.
  Layout partition(const Layout& data) const;
};

}  // namespace lanewise::layout
