// Adds to an image a second build of each kernel, for the debugger.
#include <exception>
#include <map>

#include "frontend/cuda/lower.h"
#include "frontend/cuda/program.h"
#include "ir/debug_builds.h"
#include "support/large_stack.h"

namespace lanewise::frontend::cuda {
namespace {

/// Both builds use the same variables. For each of `added`, its place among `objects`.
std::vector<uint32_t> merge_objects(std::vector<ir::StaticObject>& objects, std::vector<ir::StaticObject> added) {
  std::map<std::string, uint32_t> known;
  for (uint32_t k = 0; k < objects.size(); ++k) {
    if (!objects[k].symbol.empty()) known.emplace(objects[k].symbol, k);
  }
  const size_t first_new = objects.size();
  std::vector<uint32_t> places;
  for (ir::StaticObject& object : added) {
    const auto found = known.find(object.symbol);
    places.push_back(found != known.end() ? found->second : static_cast<uint32_t>(objects.size()));
    if (found == known.end()) objects.push_back(std::move(object));
  }
  for (ir::StaticObject& object : std::span(objects).subspan(first_new)) {
    for (ir::StaticObject::Relocation& relocation : object.relocations) relocation.target = places[relocation.target];
  }
  return places;
}

}  // namespace

void add_debug_builds(ir::Image& image, std::span<clang::ASTContext* const> units, const LoweringOptions& options) {
  on_large_stack([&] {
    ir::Image debugged;
    try {
      Program program(units, options);
      program.module.options.debuggable = true;
      program.lower();
      debugged = make_image(program);
    } catch (const std::exception&) {
      return;  // The program is sound, and under a debugger says which of its kernels cannot be entered.
    }
    const std::vector<uint32_t> places = merge_objects(image.objects, std::move(debugged.objects));
    for (ir::ImageKernel& kernel : debugged.kernels) {
      for (ir::Binding& binding : kernel.bindings) {
        if (binding.kind == ir::Binding::Kind::Object) binding.index = places[binding.index];
      }
      kernel.symbol = ir::debug_symbol(kernel.symbol);
      image.kernels.push_back(std::move(kernel));
    }
  });
}

}  // namespace lanewise::frontend::cuda
