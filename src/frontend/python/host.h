// What the front end asks of the language that kernels are embedded in, and all that the answers are made of. A host
// includes this header, and calls the functions of `lower.h`; the rest of the folder is private.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/limits.h"
#include "frontend/python/failure.h"
#include "frontend/python/syntax.h"
#include "ir/image.h"

namespace lanewise::frontend {

/// A row of the table of what the language has built in, such as "math.sin". Null if there is none.
const Intrinsic* find_intrinsic(std::string_view name);
/// What follows `prefix` in the names that have it, sorted. Names with an underscore in front are left out.
std::vector<std::string> intrinsic_names(std::string_view prefix);
const std::string& intrinsic_name(const Intrinsic& intrinsic);

struct DeclaredSignature {
  std::vector<Type> parameters;
  std::optional<Type> result;  ///< Absent if it is to be inferred.
};

struct Definition {
  syntax::Function syntax;
  std::vector<DeclaredSignature> signatures;
  bool fastmath = false;
  bool always_inline = false;
  bool checks_division = false;             ///< Division by zero raises an exception.
  bool checks_bounds = false;               ///< So does an index outside its axis.
  std::map<std::string, Type> locals = {};  ///< Variables that keep one type.
};

struct CapturedArray {
  ArrayType
      type;  ///< In constant space if the array is the host's, and then C-ordered. Else it is passed by reference.
  std::vector<int64_t> shape = {};  ///< This and the next are set for the host's arrays.
  std::string contents = {};
};

/// A device function of CUDA C++ that the user has declared.
struct LinkedFunction {
  DeclaredSignature signature;
  bool returns_status;   ///< As numba's own do. Its first parameter then points to the result.
  ir::ImageKernel code;  ///< In the form of `ir/exports.h`.
  std::vector<ir::StaticObject> objects;
  uint32_t first_source;  ///< The place in `Host::sources` of the first of `code`'s.
};

/// An attribute or a method that users have added to a type.
struct Extension {
  Object function;  ///< It is overloaded, and takes the owner first.
  bool is_method;
};

/// Objects are looked into only when a kernel reaches them. A method reports what is wrong with an object by throwing
/// `Error`, and the front end adds the place. All parts of the values that it returns are constants.
class Host {
 public:
  virtual ~Host() = default;

  /// The result lives as long as the host.
  virtual const Definition& definition(const Object& function) = 0;
  /// What `name` holds in the function's closure, its globals or the builtins.
  virtual std::optional<Value> lookup(const Object& function, const std::string& name) = 0;
  virtual std::vector<std::string> visible_names(const Object& function) = 0;
  /// For a parameter of a function or of a named tuple's class.
  virtual Value default_value(const Object& callable, const std::string& parameter) = 0;

  virtual std::optional<Value> attribute(const Object& owner, const std::string& name) = 0;
  virtual std::vector<std::string> attribute_names(const Object& owner) = 0;
  /// `owner[key]` for a constant key.
  virtual Value item(const Object& owner, const Value& key) = 0;
  virtual CapturedArray array(const Object& array) = 0;
  virtual std::vector<syntax::Parameter> fields(const Object& tuple_class) = 0;

  /// The value with every member of a `FlagEnumeration` set.
  virtual Value all_flags(const Object& enumeration) = 0;
  /// For an object such as a layout, which an intrinsic stands for when it is called: that, and its first argument.
  virtual std::optional<std::pair<const Intrinsic*, Value>> bound_intrinsic(const Object& callee) = 0;

  /// Whether users have said what an object or an intrinsic does when a kernel calls it.
  virtual bool is_overloaded(const ValueType& callee) = 0;
  /// The function that they give for such arguments. It may depend on the parts that are constants.
  virtual Object overload(const ValueType& callee, std::span<const Argument> arguments) = 0;
  virtual std::optional<Extension> extension(const Value& owner, const std::string& name) = 0;

  /// Null unless `callee` is one. The result lives as long as the host.
  virtual const LinkedFunction* linked_function(const Object& callee, bool for_debugger) = 0;
  /// A device array for a variable of such a function. All the functions of a kernel get the same.
  virtual Object linked_variable(const ir::StaticObject& object) = 0;

  /// What Python's `function`, which is "repr" or "ascii", makes of a string.
  virtual std::string quoted(const std::string& function, const std::string& text) = 0;
  /// One of Python's own exception classes.
  virtual Object exception_class(const std::string& name) = 0;
  /// The `Site::exception` of that class with those constant arguments, and the class's name.
  virtual std::pair<uint32_t, std::string> exception(const Object& exception_class,
                                                     std::span<const Value> arguments) = 0;

  /// Called now and then. What it throws ends the compilation, and reaches the caller as it is.
  virtual void check_interrupt() {}

  /// What the spans of all definitions so far refer to.
  virtual const std::vector<ir::Source>& sources() const = 0;
};

}  // namespace lanewise::frontend
