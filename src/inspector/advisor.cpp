#include "inspector/advisor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/spelling.h"
#include "support/text.h"

namespace lanewise::inspector {

double Advisor::scale() const {
  return static_cast<double>(kernel.blocks) / static_cast<double>(std::max<uint64_t>(kernel.blocks_counted, 1));
}

void Advisor::add(Advice change, const Work& after, const std::optional<BlockNeeds>& new_needs) {
  const double now = estimate(work, needs, gpu, false).seconds;
  const double then = std::min(now, estimate(after, new_needs.value_or(needs), gpu, false).seconds);
  change.seconds_saved = now - then;
  change.speedup = then > 0 ? now / then : 1;
  change.kernel = kernel.name;
  const ir::Module& module = *main.module;
  if (const ir::Span span = span_in_file(module, change.place); ir::is_cpp_at(module, span))
    change.text = ir::respell(change.text, ir::vocabulary_of(module, span));
  for (const ir::Source& source : module.sources) change.sources.emplace_back(source.path, source.first_line);
  std::swap(change.sources[0], change.sources[module.kernel().span.source]);
  advice.push_back(std::move(change));
}

std::string percent(double share) { return cat(std::lround(100 * share), '%'); }

}  // namespace lanewise::inspector
