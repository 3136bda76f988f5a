#include "checker/findings.h"

#include <algorithm>
#include <array>

#include "ir/excerpt.h"
#include "ir/spelling.h"
#include "runtime/host.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::checker {
namespace {

/// A scene's line, in a kernel or on the host.
class Place {
 public:
  explicit Place(const Scene& scene) : span_(scene.span) {
    if (!scene.sources.empty()) {
      source_ = scene.sources[scene.span.source];
    } else if (scene.origin != nullptr) {
      read(*scene.origin);
    }
  }
  Place(std::span<const ir::Source> sources, ir::Span span) : source_(sources[span.source]), span_(span) {}

  Location location() const {
    const size_t end = span_.end_line > span_.line ? std::string::npos : span_.end_column;
    return {source_.path, source_.function, static_cast<int>(span_.line),
            ir::column_of(source_, span_.line, span_.column), ir::column_of(source_, span_.line, end)};
  }

  std::string heading() const {
    if (span_.line == 0) return "an unknown line of the host";
    return cat(printable(source_.path), ':', span_.line, source_.function.empty() ? "" : " in ", source_.function);
  }
  std::string excerpt(std::string_view label, char mark = '^') const {
    return ir::excerpt(span_, source_, label, mark);
  }
  bool shares_function_with(const Place& other) const {
    return source_.path == other.source_.path && source_.function == other.source_.function;
  }

  /// `# lanewise: ignore`, or `# lanewise: ignore[race, deadlock]`, or the same in a comment of C++.
  bool ignores(Kind kind) const {
    std::string text(ir::line_of(source_, span_.line));
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
    constexpr std::string_view kMarker = "lanewise:ignore";
    const size_t marker = text.find(kMarker);
    const std::string_view before = std::string_view(text).substr(0, marker);
    if (marker == std::string::npos || !(before.ends_with('#') || before.ends_with("//") || before.ends_with("/*")))
      return false;
    const size_t open = marker + kMarker.size();
    if (open == text.size() || text[open] != '[') return true;
    const std::string kinds = cat(',', text.substr(open + 1, text.find(']', open) - open - 1), ',');
    return kinds.find(cat(',', name_of(kind), ',')) != std::string::npos;
  }

 private:
  void read(const Origin& origin) {
    const std::string& text = origin.text;
    const auto line = static_cast<uint32_t>(origin.line);
    const auto indent = static_cast<uint32_t>(std::min(text.find_first_not_of(" \t"), text.size()));
    span_ = {0, line, indent, line, static_cast<uint32_t>(text.size())};
    source_ = {origin.file, "", origin.line, {text}};
  }

  ir::Source source_;
  ir::Span span_;
};

bool is_silenced(const Scene& scene, Kind kind) {
  return Place(scene).ignores(kind) || std::any_of(scene.callers.begin(), scene.callers.end(), [&](ir::Span caller) {
           return Place(scene.sources, caller).ignores(kind);
         });
}

Witness witness_of(const Scene& scene) {
  Witness witness{Place(scene).location(), {}, scene.block, scene.thread, scene.label};
  for (const ir::Span caller : scene.callers) witness.callers.push_back(Place(scene.sources, caller).location());
  return witness;
}

std::string heading_of(const Scene& scene) {
  const bool has_block = scene.block && !(ir::has_global_ids(scene.space) && scene.space->is_guarded);
  return cat("\n  --> ", Place(scene).heading(), has_block ? ", " + ir::name_block(scene.space, *scene.block) : "");
}

std::string callers_of(const Scene& scene) {
  std::string text;
  for (const ir::Span span : scene.callers) {
    const Place caller(scene.sources, span);
    text += cat("\nnote: called from ", caller.heading(), caller.excerpt(""));
  }
  return text;
}

std::string launch_of(const Scene& scene) {
  if (scene.sources.empty() || scene.origin == nullptr) return "";
  return cat("\nnote: launched at ", printable(scene.origin->file), ':', scene.origin->line);
}

std::string excerpts_of(const Draft& draft) {
  const Scene& first = draft.first;
  std::string text = heading_of(first) + Place(first).excerpt(first.label);
  if (!draft.second) return text + callers_of(first) + launch_of(first);
  const Scene& second = *draft.second;
  const bool is_nearby = Place(first).shares_function_with(Place(second)) && callers_of(first) == callers_of(second) &&
                         launch_of(first) == launch_of(second);
  if (!is_nearby) {
    text += callers_of(first) + (launch_of(first) != launch_of(second) ? launch_of(first) : "") + heading_of(second);
  }
  std::string excerpt = Place(second).excerpt(second.label, '-');
  // The same line is shown once, with both marks under it.
  if (is_nearby && first.span.line == second.span.line && !excerpt.empty()) excerpt.erase(0, excerpt.rfind('\n'));
  return text + excerpt + callers_of(second) + launch_of(second);
}

std::pair<std::string, int> key_of(const Scene& scene) {
  if (!scene.sources.empty()) return {scene.sources[scene.span.source].path, static_cast<int>(scene.span.line)};
  return scene.origin != nullptr ? std::pair(scene.origin->file, scene.origin->line) : std::pair(std::string(), 0);
}

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 13> kNames = {
      "out-of-bounds", "race",      "stream-race",     "uninitialized", "barrier-divergence", "warp-mask", "deadlock",
      "invalid-value", "host-race", "invalid-pointer", "misaligned",    "api-error",          "leak"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Finding::text() const {
  return cat(is_note ? "note[" : "error[", name_of(kind), "]: ", message, excerpts,
             count > 1 ? cat("\nnote: this happened ", count, " times") : "", help.empty() ? "" : "\nhelp: ", help);
}

Finding* Findings::add(const Draft& draft) {
  Line one = key_of(draft.first), other = draft.second ? key_of(*draft.second) : Line();
  if (other < one) std::swap(one, other);
  const Key key{draft.kind, one, other, draft.subject, draft.is_note};
  const auto known = known_.find(key);
  // A comment may be on one call of a function and not on another, so each occurrence is asked.
  if (is_silenced(draft.first, draft.kind) || (draft.second && is_silenced(*draft.second, draft.kind))) return nullptr;
  if (known != known_.end()) return known->second;
  found_.push_back({draft.kind, draft.is_note, draft.message, ir::respell(draft.help, draft.first.vocabulary),
                    draft.array, draft.index, witness_of(draft.first),
                    draft.second ? std::optional(witness_of(*draft.second)) : std::nullopt, excerpts_of(draft)});
  return known_[key] = &found_.back();
}

std::vector<Finding> Findings::list() const {
  // That some threads store the same value is no comfort where others do not.
  std::vector<const Finding*> superseded;
  for (const auto& [key, finding] : known_) {
    Key as_error = key;
    std::get<bool>(as_error) = false;
    if (finding->is_note && known_.contains(as_error)) superseded.push_back(finding);
  }
  std::vector<Finding> all;
  for (const Finding& finding : found_) {
    if (std::find(superseded.begin(), superseded.end(), &finding) == superseded.end()) all.push_back(finding);
  }
  return all;
}

}  // namespace lanewise::checker
