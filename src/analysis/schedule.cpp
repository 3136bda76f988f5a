#include "analysis/schedule.h"

#include <initializer_list>
#include <sstream>
#include <vector>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::analysis {
namespace {

struct Spelling {
  std::string_view word;
  int value;
};

/// Calls `visit(name, pin, spellings)` for each choice.
void for_each_choice(auto& pins, auto&& visit) {
  using Words = std::initializer_list<Spelling>;
  visit("width", pins.width, Words{{"1", 1}, {"4", 4}, {"8", 8}, {"16", 16}, {"32", 32}});
  visit("along", pins.along, Words{{"x", 0}, {"y", 1}, {"z", 2}, {"block", SchedulePins::kAlongBlock}});
  visit("tile", pins.tile, Words{{"1", 1}, {"2", 2}, {"4", 4}, {"8", 8}});
  visit("rows", pins.has_short_rows, Words{{"long", 0}, {"short", 1}});
  visit("stores", pins.streams, Words{{"cached", 0}, {"streamed", 1}});
  visit("gathers", pins.gathers, Words{{"scalar", 0}, {"vector", 1}});
  visit("prefetch", pins.prefetches, Words{{"off", 0}, {"on", 1}});
  visit("refill", pins.refills, Words{{"off", 0}, {"on", 1}});
  visit("cuts", pins.cuts, Words{{"off", 0}, {"on", 1}});
  visit("windows", pins.windows, Words{{"off", 0}, {"on", 1}});
}

}  // namespace

std::string to_string(const Schedule& schedule) {
  const auto& [layout, tile, has_short_rows, streams, gathers, prefetches, cuts, windows] = schedule;
  const int along = layout.kind == GangLayout::Kind::Linear ? SchedulePins::kAlongBlock : layout.axis;
  const SchedulePins pins = {layout.width, along,      tile,           has_short_rows, streams,
                             gathers,      prefetches, layout.refills, cuts,           windows};
  std::vector<std::string> words;
  for_each_choice(pins, [&](std::string_view name, const auto& pin, const auto& spellings) {
    words.push_back(cat(name, '=', std::ranges::find(spellings, static_cast<int>(*pin), &Spelling::value)->word));
  });
  return lanewise::join(words, " ");
}

SchedulePins parse_schedule(std::string_view text) {
  SchedulePins pins;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    bool is_known = false;
    std::vector<std::string> forms;
    for_each_choice(pins, [&](std::string_view name, auto& pin, const auto& spellings) {
      forms.push_back(cat(name, '=', lanewise::join(spellings, "|", [](const Spelling& each) { return each.word; })));
      for (const Spelling& spelling : spellings) {
        if (word != cat(name, '=', spelling.word)) continue;
        pin.emplace(spelling.value);
        is_known = true;
      }
    });
    if (!is_known)
      throw DeviceError(cat("LANEWISE_SCHEDULE has '", word, "'; expected any of ", lanewise::join(forms, " ")));
  }
  return pins;
}

}  // namespace lanewise::analysis
