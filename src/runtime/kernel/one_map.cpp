#include "runtime/kernel/one_map.h"

#include <algorithm>
#include <span>
#include <vector>

#include "ir/module.h"
#include "ir/walk.h"
#include "lanewise/error.h"
#include "runtime/memory/memory.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

struct MappedArgument {
  const ArrayParameter* parameter;
  ArrayArgument* argument;
  Memory* memory;
  AddressRange in_file;

  const FileMap& map() const { return memory->file_map(); }

  bool meets(const MappedArgument& other) const {
    return (parameter->is_written || other.parameter->is_written) && map().file == other.map().file &&
           in_file.overlaps(other.in_file);
  }

  bool can_carry(const MappedArgument& other) const {
    const uintptr_t first = reinterpret_cast<uintptr_t>(memory->data()) - map().start;
    return argument->writable && first <= other.in_file.begin && other.in_file.end <= first + memory->bytes();
  }
};

bool compares_addresses(const ir::Module& module) {
  bool found = false;
  for (const ir::Function& function : module.functions) {
    ir::for_each_node(function.body, [&](const ir::Expr& node) { found |= node->op == ir::Op::Distance; });
  }
  return found;
}

void unite_maps(std::span<const MappedArgument> group, const KernelState& kernel, Arguments& arguments) {
  const auto stranger = std::ranges::find_if(
      group, [&](const MappedArgument& each) { return each.map().start != group.front().map().start; });
  if (stranger == group.end()) return;
  const auto carrier = std::ranges::find_if(group, [&](const MappedArgument& candidate) {
    return std::ranges::all_of(group, [&](const MappedArgument& each) { return candidate.can_carry(each); });
  });
  if (carrier == group.end()) {
    if (!compares_addresses(kernel.module())) return;
    throw LaunchError(cat("kernel ", kernel.name(), " assigns whole arrays, and `", group.front().parameter->name,
                          "` and `", stranger->parameter->name,
                          "` overlap in a file, but no writable map of theirs holds both\n"
                          "help: take both from one map, or pass a copy of the one that is read"));
  }
  for (const MappedArgument& each : group) {
    arguments.words[each.parameter->word] += carrier->map().start - each.map().start;
    each.argument->memory = carrier->memory;
  }
}

}  // namespace

void pass_through_one_map(const KernelState& kernel, Arguments& arguments) {
  std::vector<MappedArgument> mapped;
  for (size_t i = 0; i < arguments.arrays.size(); ++i) {
    Memory* memory = arguments.arrays[i].memory;
    if (memory == nullptr || !memory->file_map().is_of_file()) continue;
    const ArrayParameter& parameter = kernel.arrays()[i];
    const auto range = AddressRange::of(arguments.words[parameter.word], arguments.strides_of(parameter).bounds());
    mapped.push_back({&parameter, &arguments.arrays[i], memory, memory->file_map().in_file(range)});
  }
  // A group grows by all that meet one of its members.
  for (auto first = mapped.begin(), last = first; first != mapped.end(); first = last) {
    ++last;
    for (auto member = first; member != last; ++member)
      last = std::partition(last, mapped.end(), [&](const MappedArgument& other) { return member->meets(other); });
    unite_maps({first, last}, kernel, arguments);
  }
}

}  // namespace lanewise::runtime
