#include "codegen/llvm/debug/info.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include "codegen/llvm/debug/state.h"
#include "support/text.h"

namespace lanewise::cpu {

using namespace llvm::dwarf;

std::optional<Scalar> shown_result(const ir::Function& function) {
  if (function.results.size() != 1 || function.results[0].type == Scalar::Buffer) return std::nullopt;
  return function.results[0].type;
}

// The language is C++ for the sake of gdb, which there finds `module::name` by `name` and lets Python define `[]`.
DebugInfo::DebugInfo(const ir::Module& written, llvm::Module& generated)
    : written(written),
      dwarf(generated),
      unit(dwarf.createCompileUnit(DW_LANG_C_plus_plus_14, file_of(written.sources[written.kernel().span.source]),
                                   "lanewise", false, "", 0)),
      types(dwarf, unit->getFile()),
      state_(generated.getOrInsertGlobal("debug_state", llvm::Type::getInt8Ty(generated.getContext()))) {
  generated.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  generated.addModuleFlag(llvm::Module::Max, "Dwarf Version", 4);
  describe_state(generated);
}

llvm::DIFile* DebugInfo::file_of(const ir::Source& source) {
  return dwarf.createFile(llvm::sys::path::filename(source.path), llvm::sys::path::parent_path(source.path));
}

llvm::DISubprogram* DebugInfo::describe(const ir::Function& function) {
  const ir::Source& source = written.sources[function.span.source];
  llvm::SmallVector<llvm::StringRef> packages;
  llvm::StringRef(source.module).split(packages, '.', -1, false);
  // gdb takes a function's full name from the mangled one. Python's types would not survive in it.
  std::string mangled = "_ZN";
  llvm::DIScope* scope = unit;
  for (const llvm::StringRef package : packages) {
    scope = dwarf.createNameSpace(scope, package, false);
    mangled += cat(package.size(), package.str());
  }
  mangled += cat(function.name.size(), function.name, 'E');

  const std::optional<Scalar> result = shown_result(function);
  std::vector<llvm::Metadata*> signature = {result ? types.of(*result) : nullptr};
  for (const ir::Local& local : function.locals) {
    if (local.is_parameter) signature.push_back(types.of(local.type));
  }
  // As in Python, a function starts at its first decorator.
  const unsigned first_line = function.name == source.function ? source.first_line : function.span.line;
  return dwarf.createFunction(scope, function.name, mangled, file_of(source), first_line,
                              dwarf.createSubroutineType(dwarf.getOrCreateTypeArray(signature)), function.span.line,
                              llvm::DINode::FlagPrototyped, llvm::DISubprogram::SPFlagDefinition);
}

void DebugInfo::describe_state(llvm::Module& generated) {
  // DWARF can refer only to an address that the object defines, so all of these go through one pointer.
  auto* pointer = new llvm::GlobalVariable(generated, state_->getType(), true, llvm::GlobalValue::InternalLinkage,
                                           state_, "debug_state_address");
  const auto global = [&](const char* name, llvm::DIType* type, llvm::ArrayRef<uint64_t> location) {
    return dwarf.createGlobalVariableExpression(unit, name, "", unit->getFile(), 0, type, true, true,
                                                dwarf.createExpression(location));
  };
  const auto field = [&](const char* name, llvm::DIType* type, uint64_t offset) {
    pointer->addDebugInfo(global(name, type, {DW_OP_deref, DW_OP_plus_uconst, offset}));
  };
  llvm::DIType* int32 = types.of(Scalar::Int32);
  llvm::DIType* bits = types.of(Scalar::UInt32);
  llvm::DIType* word = types.of(Scalar::UInt64);
  llvm::DIType* text = types.pointer_to(dwarf.createBasicType("char", 8, DW_ATE_signed_char));
  llvm::DIType* dim3 = types.structure("dim3", sizeof(Dim3), {{"x", int32, 0}, {"y", int32, 4}, {"z", int32, 8}});

  static_assert(offsetof(DebugState, focus) == 0);
  pointer->addDebugInfo(global("threadIdx", dim3,
                               {DW_OP_deref, DW_OP_dup, DW_OP_deref, DW_OP_constu, sizeof(Dim3), DW_OP_mul, DW_OP_plus,
                                DW_OP_plus_uconst, offsetof(DebugState, thread_index)}));
  field("blockIdx", dim3, offsetof(DebugState, block_index));
  field("blockDim", dim3, offsetof(DebugState, block_size));
  field("gridDim", dim3, offsetof(DebugState, grid_size));
  global("True", types.of(Scalar::Bool), {DW_OP_constu, 1, DW_OP_stack_value});
  global("False", types.of(Scalar::Bool), {DW_OP_constu, 0, DW_OP_stack_value});

  constexpr int64_t kRowWords = sizeof(DebugState::rows) / sizeof(uint64_t);
  llvm::DIType* threads = types.array_of(dim3, kWarpSize, sizeof(DebugState::thread_index));
  field("lanewise_state",
        types.structure(
            "lanewise_debug_state", sizeof(DebugState),
            {{"focus", word, offsetof(DebugState, focus)},
             {"running", word, offsetof(DebugState, running)},
             {"followed", word, offsetof(DebugState, followed)},
             {"threads", bits, offsetof(DebugState, lanes.threads)},
             {"active", bits, offsetof(DebugState, lanes.active)},
             {"finished", bits, offsetof(DebugState, lanes.finished)},
             {"warp", bits, offsetof(DebugState, warp)},
             {"thread_index", threads, offsetof(DebugState, thread_index)},
             {"block_index", dim3, offsetof(DebugState, block_index)},
             {"launch_line", int32, offsetof(DebugState, launch_line)},
             {"launch_file", text, offsetof(DebugState, launch_file)},
             {"stopped", bits, offsetof(DebugState, stopped)},
             {"message", text, offsetof(DebugState, message)},
             {"rows", types.array_of(word, kRowWords, sizeof(DebugState::rows)), offsetof(DebugState, rows)}}),
        0);
}

}  // namespace lanewise::cpu
