// What all functions of one kernel share while they are lowered.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "frontend/limits.h"
#include "frontend/python/failure.h"
#include "frontend/python/host.h"
#include "frontend/python/local_arrays.h"
#include "frontend/python/names.h"
#include "frontend/python/sycl/launch.h"

namespace lanewise::frontend {

/// A function for one list of argument types.
struct Specialization {
  Code code;
  /// The parameters, followed by the variables that an inner function reads from around it.
  std::vector<std::string> names;
  std::vector<ValueType> types;
  /// For each of those: its value if the function was compiled for that alone, else nothing.
  std::vector<std::vector<ir::Expr>> literals = {};
  std::optional<ValueType> declared_result = {};

  ir::FunctionId id = 0;
  std::optional<ValueType> result = {};      ///< While the function is in progress, what its returns have shown so far.
  std::vector<Object> captured_arrays = {};  ///< Device arrays, which it takes after its parameters.
  std::optional<Failure> failure = {};
  bool in_progress = true;
  std::set<std::string> joined_integers = {};  ///< The variables that are floats for the same reason as the next.
  bool joins_integers = false;  ///< Its result is a float because it returns both a uint64 and a signed integer.
  bool is_recursive = false;
  bool is_stale = false;        ///< It relied on the result type of a function in progress, which has changed since.
  bool wants_literals = false;  ///< It needed a constant and found none.
  bool touches_memory = true;   ///< Whether a load may give another value after a call than before it.
  bool reads_hidden_numbers = false;
  LocalArrayPlan local_arrays = {};
};

class Program {
 public:
  Program(Host& host, const ir::Options& options) : host(host) { module.options = options; }

  /// Lowers the function that the first five fields of `wanted` describe, unless that is done or under way. The first
  /// is the kernel.
  const Specialization& specialize(Specialization wanted, const ir::Span& call = {});
  /// Leaves the kernel's place empty, so that a device function can be typed alone.
  void omit_kernel();
  /// Adds a function that has no Python text.
  ir::FunctionId add_function(ir::Function function);
  const Specialization& specialization(ir::FunctionId id) const { return specializations_[id]; }
  const std::deque<Specialization>& specializations() const { return specializations_; }
  const Names& names(const syntax::Function& function);

  /// These give equal things one number, because a function is lowered more than once.
  ir::SiteId site(ir::Site site);
  /// `ordinal` tells apart the buffers that one place in the source needs.
  ir::BufferId buffer(ir::Buffer buffer, size_t ordinal = 0);

  /// The buffer of the kernel's array number `ordinal`, counted through its arguments and then its captures.
  ir::BufferId global_buffer(size_t ordinal, const ir::Variable& variable);

  /// Reads an array, the first time that it is met, and keeps the name that it had there.
  const CapturedArray& capture_array(const Object& array, const std::string& name);
  const CapturedArray& captured_array(const Object& array) const { return arrays_.at(array.id).first; }
  const std::string& captured_name(const Object& array) const { return arrays_.at(array.id).second; }

  /// The items of the tuple that `name` holds outside `function`; none if it holds something else.
  const std::vector<Value>& captured_items(const Object& function, const std::string& name);

  /// Counts work towards `kMaxTypingSteps`.
  void spend(int64_t steps, const ir::Span& span);

  Host& host;
  ir::Module module;
  std::map<uint32_t, View> constant_views;  ///< Of captured arrays, by object, so that each is copied once.
  std::map<const LinkedFunction*, ir::FunctionId> linked;
  std::map<std::string, ir::BufferId> linked_shared;  ///< By where they are declared.
  std::optional<SyclLaunch> sycl;
  SyclUse sycl_use;
  int depth = 0;  ///< Of the statements and expressions being lowered, in all functions.

 private:
  Specialization* find(const Specialization& wanted);
  void lower(Specialization& function);

  std::deque<Specialization> specializations_;
  std::multimap<std::string, Specialization*> by_signature_;
  std::vector<Specialization*> calls_;
  std::map<const syntax::Function*, Names> names_;
  std::multimap<std::tuple<uint32_t, uint32_t, uint32_t>, ir::SiteId> sites_;
  std::vector<ir::BufferId> global_buffers_;
  std::vector<size_t> ordinals_;  ///< Of each buffer.
  std::map<uint32_t, std::pair<CapturedArray, std::string>> arrays_;
  std::map<std::pair<uint32_t, std::string>, std::vector<Value>> tuples_;
  int64_t steps_ = 0;
};

}  // namespace lanewise::frontend
