// What `cuda.declare_device` has declared.
#include "bindings/hooks.h"
#include "bindings/language/guarded.h"
#include "bindings/language/lowering.h"
#include "bindings/language/python_host.h"
#include "bindings/objects.h"
#include "ir/spelling.h"
#include "saved/image.h"

namespace lanewise::bindings {

const frontend::LinkedFunction* PythonHost::linked_function(const Object& callee, bool for_debugger) {
  const nb::object declared = python_object(callee);
  if (const auto known = linked_.find(callee.id); known != linked_.end()) return &known->second;
  if (!nb::cast<bool>(hook("is_extern_function")(declared))) return nullptr;
  return guarded([&] {
    Signature signature = signature_of(declared.attr("sig"));
    const auto contents = nb::borrow<nb::bytes>(declared.attr("compile")(linked_sources, for_debugger));
    ir::Image image = saved::decode_image({contents.c_str(), contents.size()}, "the linked CUDA C++");
    // A build for the debugger comes last.
    frontend::LinkedFunction linked = {{std::move(signature.parameters), std::move(signature.result)},
                                       text_of(declared.attr("abi")) == "numba",
                                       std::move(image.kernels.back()),
                                       std::move(image.objects),
                                       static_cast<uint32_t>(sources_.size())};
    for (ir::Source& source : linked.code.module.sources) source.module = ir::kLinkedModule;
    sources_.insert(sources_.end(), linked.code.module.sources.begin(), linked.code.module.sources.end());
    functions_.resize(sources_.size(), nb::none());
    return &linked_.emplace(callee.id, std::move(linked)).first->second;
  });
}

frontend::Object PythonHost::linked_variable(const ir::StaticObject& object) {
  // Those that the compiler has named are constants, and their names mean nothing in another image.
  const std::string key = object.symbol.starts_with('.') ? object.symbol + object.contents : object.symbol;
  if (const auto known = linked_variables_.find(key); known != linked_variables_.end()) return known->second;
  const nb::object array = guarded(
      [&] { return hook("linked_variable")(nb::bytes(object.contents.data(), object.contents.size()), object.bytes); });
  return linked_variables_.emplace(key, opaque(array, Object::Role::Array, object.name, object.name)).first->second;
}

}  // namespace lanewise::bindings
