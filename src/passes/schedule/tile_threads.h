#pragma once

#include <map>
#include <optional>

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// An access that the thread `row` places further on makes, and the site that it has in the source.
struct RowSite {
  ir::SiteId site;
  int row;
};
using RowSites = std::map<ir::SiteId, RowSite>;

/// Makes a thread do the work of `rows` neighbours along `axis`, which then share in registers what they all load.
///
///     for k in range(n):                        for k in range(n):
///         total += a[y, k] * b[k, x]     =>         t = b[k, x]
///                                                   total0 += a[y, k] * t; total1 += a[y + 1, k] * t
///
/// What depends on the row is copied, and the rest is done once. A branch on the row around a loop, such as
/// `if y < n`, gets one version for when all rows take it. Rows take turns as the lanes of a gang do, which nobody can
/// tell while no thread waits for another except at barriers.
///
/// Needs all of `prepare_for_cpu`. Afterwards only the threads at multiples of `rows` may run, and each copy of an
/// access has a new site, which the result explains. It changes nothing, and returns nothing, if the kernel cannot be
/// tiled or no loop of it would share a load.
std::optional<RowSites> tile_threads(ir::Module& module, const ir::Assumptions& assumptions, int axis, int rows);

}  // namespace lanewise::passes
