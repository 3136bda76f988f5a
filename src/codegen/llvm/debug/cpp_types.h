// The types of CUDA C++ in DWARF, from the front end's descriptions, which are JSON:
//
//     null                                        void, or whatever has no size
//     {"name", "bytes", "kind"}                   a "bool", "float", "character", "signed" or "unsigned" number
//     {"name", "bytes", "kind", "scoped", "values": [{"name", "value"}]}       an enumeration
//     {"outer"}                                   the structure at that depth among those around it, from 0
//     {"pointee"}  {"element", "count"}
//     {"name", "bytes", "members": [{"name", "type", "offset", "width"}]}      in bits; only a bit field has a width
#pragma once

#include <llvm/IR/DIBuilder.h>

#include <string>

#include "lanewise/types.h"

namespace lanewise::cpu {

/// Null unless `type` is what `show_objects` gives an object of C++.
const std::string* cpp_description(const Type& type);

llvm::DIType* cpp_type(llvm::DIBuilder& dwarf, llvm::DIFile* file, const std::string& description);

}  // namespace lanewise::cpu
