// What to write instead, for the mistakes that beginners make. Each function gives a line of help, or nothing.
#pragma once

#include <string>

#include "frontend/python/syntax.h"

namespace lanewise::frontend {

std::string advice_for_name(const std::string& undefined);
std::string advice_for_attribute(const ValueType& owner, const std::string& missing);
std::string advice_for_call(const ValueType& callee);
/// For a value that stands where one number belongs.
std::string advice_for_number(const ValueType& given);
/// `index` is needed only for a number.
std::string advice_for_index(const ValueType& given, const ir::Expr& index);
std::string advice_for_operands(syntax::Operator op, const ValueType& left, const ValueType& right);

}  // namespace lanewise::frontend
