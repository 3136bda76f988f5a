#include "codegen/llvm/debug/evaluator.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>

#include "codegen/llvm/compiler.h"
#include "codegen/llvm/debug/expression_kernel.h"
#include "codegen/llvm/debug/types.h"
#include "lanewise/error.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::cpu {

namespace json = llvm::json;

struct CompiledExpression {
  std::shared_ptr<const LoweredExpression> lowered;
  Executable executable;
};

namespace {

constexpr Dim3 kOneThread = {1, 1, 1};

/// To the expression's kernel, every array is an argument.
Type as_argument(Type type) {
  if (auto* array = std::get_if<ArrayType>(&type)) array->space = Space::Global;
  if (auto* tuple = std::get_if<TupleType>(&type)) {
    for (Type& item : tuple->items) item = as_argument(item);
  }
  return type;
}

/// The part of `view`, counted from `first`, that lies in one of the launch's arguments. A view may be out of bounds.
ByteRange inside_arguments(const Frame& launch, uint64_t first, ByteRange view) {
  const std::vector<ir::Input>& inputs = (*launch.module)->inputs;
  ByteRange best;
  for (size_t word = 0; word < inputs.size(); ++word) {
    if (inputs[word].type != Scalar::Buffer) continue;
    const auto distance = static_cast<int64_t>(launch.words[word] - first);
    const ByteRange common = {std::max(view.begin, distance + launch.bounds[word].begin),
                              std::min(view.end, distance + launch.bounds[word].end)};
    if (common.begin <= 0 && common.end - common.begin > best.end - best.begin) best = common;
  }
  return best;
}

json::Value number_of(Scalar type, const uint64_t* parts) {
  std::string bytes;
  for (int part = 0; part < (is_complex(type) ? 2 : 1); ++part)
    bytes.append(reinterpret_cast<const char*>(parts + part), size_of(part_of(type)));
  if (type == Scalar::Bool) bytes[0] &= 1;
  return json::Object{{"number", std::string(name_of(type))}, {"bytes", llvm::toHex(bytes)}};
}

}  // namespace

std::shared_ptr<const CompiledExpression> ExpressionCache::find(const Frame& launch, uint32_t function,
                                                                const std::vector<uint32_t>& locals,
                                                                const std::string& text) {
  if (launch.context == nullptr) throw Error("Only a kernel that Python launched can have Python's expressions.");
  std::erase_if(kernels_, [](const auto& entry) { return entry.first.expired(); });
  std::shared_ptr<const CompiledExpression>& known = kernels_[*launch.module][{function, locals, text}];
  if (known) return known;
  const ir::Module& module = **launch.module;
  std::vector<LaunchContext::Variable> variables;
  for (const uint32_t index : locals) {
    const ir::Local& local = module.functions[function].locals[index];
    variables.push_back({local.name, as_argument(local.type)});
  }
  return known = on_large_stack([&] {
           LoweredExpression lowered = launch.context->lower(text, module, module.functions[function], variables);
           make_expression_kernel(lowered);
           Executable executable(compile(lowered.module, {.block = kOneThread}, Target::host(), Output::Object));
           return std::make_shared<const CompiledExpression>(
               CompiledExpression{share_tree(std::move(lowered)), std::move(executable)});
         });
}

Evaluator::Evaluator(ExpressionCache& cache, const Frame& launch, const LineSite& site, const std::string& text)
    : launch_(launch) {
  const std::vector<ir::Local>& all = (*launch.module)->functions[site.function].locals;
  std::map<std::string, std::pair<uint32_t, uint32_t>> visible;
  for (const NameList list : {site.names, site.retyped}) {
    for (uint32_t k = 0; k < list[0]; ++k) visible[all[list[1 + 2 * k]].name] = {list[1 + 2 * k], list[2 + 2 * k]};
  }
  std::vector<uint32_t> locals;
  locals.reserve(visible.size());
  for (const auto& [name, place] : visible) locals.push_back(place.first);
  compiled_ = cache.find(launch, site.function, locals, text);

  const LoweredExpression& lowered = *compiled_->lowered;
  for (const size_t used : lowered.variables) {
    variables_.push_back(&all[locals[used]]);
    slots_.push_back(visible.at(variables_.back()->name).second);
  }
  words_.resize(lowered.module.inputs.size());
  bounds_.resize(words_.size());
  parts_.resize(lowered.result.parts.size());
  frame_ = {words_.data(), bounds_.data(), kOneThread, kOneThread, 0, launch.cancelled, this};
  runner_ = compiled_->executable.make_block_runner(frame_);
}

bool Evaluator::reads_assigned_variables() const {
  return std::any_of(variables_.begin(), variables_.end(), [](const ir::Local* local) { return !local->is_parameter; });
}

void Evaluator::bind(const Activation& activation, Dim3 block, Dim3 thread, int lane) {
  next_word_ = 0;
  for (size_t k = 0; k < variables_.size(); ++k) {
    const Type& type = variables_[k]->type;
    add_value(type, activation.storage(slots_[k]) + lane * shown_size(type));
  }
  const LoweredExpression& lowered = *compiled_->lowered;
  const size_t first_captured = next_word_;
  for (size_t k = variables_.size(); next_word_ + kPositionWords < words_.size(); ++k) {
    add_array(std::get<ArrayType>(lowered.module.argument_types[k]),
              reinterpret_cast<const std::byte*>(&lowered.captured_words[next_word_ - first_captured]));
  }
  uint64_t* word = words_.data() + next_word_;
  for (const Dim3 position : {thread, block, launch_.block, launch_.grid}) {
    *word++ = position.x;
    *word++ = position.y;
    *word++ = position.z;
  }
  *word = lane;
}

void Evaluator::add_value(const Type& type, const std::byte* shown) {
  if (const auto* scalar = std::get_if<Scalar>(&type)) {
    const size_t size = size_of(part_of(*scalar));
    std::memcpy(&words_[next_word_++], shown, size);
    if (is_complex(*scalar)) std::memcpy(&words_[next_word_++], shown + size, size);
  } else if (const auto* array = std::get_if<ArrayType>(&type)) {
    const size_t word = next_word_;
    add_array(*array, shown);
    if (array->space == Space::Global) bounds_[word] = inside_arguments(launch_, words_[word], bounds_[word]);
  } else if (const auto* tuple = std::get_if<TupleType>(&type)) {
    for (const Type& item : tuple->items) {
      add_value(item, shown);
      shown += llvm::alignTo(shown_size(item), kShownWord);
    }
  }
}

void Evaluator::add_array(const ArrayType& type, const std::byte* words) {
  uint64_t* first = &words_[next_word_];
  std::memcpy(first, words, kShownWord * (1 + 2 * type.ndim));
  ByteRange bounds = {0, type.element.size()};
  bool is_empty = first[0] == 0;  // It has not been assigned.
  for (int axis = 0; axis < type.ndim; ++axis) {
    const auto extent = static_cast<int64_t>(first[1 + axis]);
    const auto stride = static_cast<int64_t>(first[1 + type.ndim + axis]);
    is_empty |= extent <= 0;
    (stride < 0 ? bounds.begin : bounds.end) += (extent - 1) * stride;
    first[1 + type.ndim + axis] = stride / type.unit;
  }
  bounds_[next_word_] = is_empty ? ByteRange{} : bounds;
  next_word_ += 1 + 2 * type.ndim;
}

bool Evaluator::run() {
  constexpr const char* kNoValue = "The expression ended its thread, and has no value.";
  error_.clear();
  has_result_ = false;
  runner_->run(0, false);
  if (!has_result_ && error_.empty()) error_ = kNoValue;
  return error_.empty();
}

void Evaluator::on_fault(const Fault& fault) noexcept {
  if (!error_.empty()) return;
  if (fault.kind == FaultKind::StackOverflow) {
    error_ = "The expression's recursion goes too deep.";
    return;
  }
  const ir::Site& site = compiled_->lowered->module.sites[fault.site];
  error_ = fault.kind == FaultKind::Raise ? cat(site.name, site.pieces.empty() ? "" : ": ", join(site.pieces, ""))
                                          : cat("An access is out of the bounds of `", site.name, "`.");
}

void Evaluator::on_hook(const HookCall& call) noexcept {
  const auto operand = [&](size_t k) { return call.words[k * kWarpSize]; };
  if (static_cast<ExpressionProbe>(call.probe) == ExpressionProbe::Result) {
    for (size_t k = 0; k < parts_.size(); ++k) parts_[k] = operand(k);
    has_result_ = true;
    return;
  }
  error_ = cat("Index ", operand(2) != 0 ? cat(static_cast<int64_t>(operand(0))) : cat(operand(0)),
               " is out of bounds for an axis of length ", operand(1), '.');
}

json::Value Evaluator::result() const {
  if (!error_.empty()) return json::Object{{"error", json::fixUTF8(error_)}};
  const uint64_t* parts = parts_.data();
  return describe(compiled_->lowered->result.type, parts);
}

json::Value Evaluator::describe(const Type& type, const uint64_t*& parts) const {
  if (const auto* scalar = std::get_if<Scalar>(&type))
    return number_of(*scalar, std::exchange(parts, parts + (is_complex(*scalar) ? 2 : 1)));
  if (const auto* tuple = std::get_if<TupleType>(&type)) {
    json::Array items;
    for (const Type& item : tuple->items) items.push_back(describe(item, parts));
    return json::Object{{"tuple", std::move(items)}, {"names", tuple->names}, {"type", to_string(type)}};
  }
  const auto* array = std::get_if<ArrayType>(&type);
  if (array == nullptr) return json::Object{};

  const ir::Module& module = compiled_->lowered->module;
  const auto* words = reinterpret_cast<const int64_t*>(std::exchange(parts, parts + 2 + 2 * array->ndim));
  const auto buffer = static_cast<ir::BufferId>(words[0]);
  if (module.buffers[buffer].space == Space::Local)
    return json::Object{{"error", "The result is a local array, which ends with the expression."}};
  auto base = reinterpret_cast<uint64_t>(module.buffers[buffer].contents.data());
  for (size_t word = 0; word < module.inputs.size(); ++word) {
    if (module.inputs[word].type == Scalar::Buffer && module.inputs[word].id == buffer) base = words_[word];
  }
  json::Array shape, strides;
  for (int axis = 0; axis < array->ndim; ++axis) {
    shape.push_back(words[2 + axis]);
    strides.push_back(words[2 + array->ndim + axis] * array->unit);
  }
  return json::Object{
      {"array", to_string(array->element)},
      {"data", base + words[1] * array->unit},
      {"shape", std::move(shape)},
      {"strides", std::move(strides)},
      {"type", to_string(ArrayType{array->element, array->ndim, array->order, array->element.alignment()})}};
}

}  // namespace lanewise::cpu
