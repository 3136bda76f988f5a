#include "codegen/llvm/debug/info.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include "codegen/llvm/debug/state.h"
#include "ir/spelling.h"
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
  if (source.module != ir::kLinkedModule) llvm::StringRef(source.module).split(packages, '.', -1, false);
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
  global("warpSize", int32, {DW_OP_constu, kWarpSize, DW_OP_stack_value});
  global("True", types.of(Scalar::Bool), {DW_OP_constu, 1, DW_OP_stack_value});
  global("False", types.of(Scalar::Bool), {DW_OP_constu, 0, DW_OP_stack_value});

  llvm::DIType* byte = types.of(Scalar::UInt8);
  const auto array = [&](llvm::DIType* element, size_t bytes) {
    return types.array_of(element, static_cast<int64_t>(8 * bytes / element->getSizeInBits()), bytes);
  };
#define MEMBER(structure, name, type) {#name, type, offsetof(structure, name)}
#define LANES(structure, name) {#name, bits, offsetof(structure, lanes.name)}
  llvm::DIType* warp =
      types.structure("lanewise_warp", sizeof(WarpRecord),
                      {MEMBER(WarpRecord, status, bits), LANES(WarpRecord, threads), LANES(WarpRecord, active),
                       LANES(WarpRecord, finished), MEMBER(WarpRecord, identity, word), MEMBER(WarpRecord, pc, word),
                       MEMBER(WarpRecord, sp, word), MEMBER(WarpRecord, bp, word)});
#define STATE(name, type) MEMBER(DebugState, name, type)
#define STATE_ARRAY(name, element) STATE(name, array(element, sizeof(DebugState::name)))
  const std::vector<DebugTypes::Member> members = {
      STATE(focus, word),
      STATE(running, word),
      STATE(followed, word),
      LANES(DebugState, threads),
      LANES(DebugState, active),
      LANES(DebugState, finished),
      STATE(warp, bits),
      STATE_ARRAY(thread_index, dim3),
      STATE(block_index, dim3),
      STATE(block_size, dim3),
      STATE(grid_size, dim3),
      STATE(warps, types.pointer_to(warp)),
      STATE(host_frames, text),
      STATE(launch, word),
      STATE(clock, word),
      STATE(is_poised, bits),
      STATE(is_on_errand, bits),
      STATE(is_behind_checker, bits),
      STATE(why_no_history, text),
      STATE(history_bytes, word),
      STATE(cause, bits),
      STATE(stopped, bits),
      STATE(message, text),
      STATE(has_other_access, bits),
      STATE(verdicts, text),
      STATE(has_mail, bits),
      STATE_ARRAY(mail, byte),
      STATE_ARRAY(question, byte),
      STATE(ask, types.pointer_to(dwarf.createSubroutineType(dwarf.getOrCreateTypeArray({nullptr})))),
      STATE(answer, text),
      STATE(call_stack, word),
      STATE_ARRAY(rows, word),
      STATE_ARRAY(decoys, byte)};
#undef STATE_ARRAY
#undef STATE
#undef LANES
#undef MEMBER
  field("lanewise_state", types.structure("lanewise_debug_state", sizeof(DebugState), members), 0);

  // An expression may give a number of any type, or a value that only the extension can describe.
  std::vector<DebugTypes::Member> results = {
      {"computed", types.structure("lanewise_computed", sizeof(uint64_t), {{"number", word, 0}}), 0}};
  for (int type = 0; type < static_cast<int>(Scalar::Buffer); ++type)
    results.push_back({std::string(name_of(static_cast<Scalar>(type))), types.of(static_cast<Scalar>(type)), 0});
  field("lanewise_types", types.structure("lanewise_result_types", size_of(Scalar::Complex128), results), 0);
}

}  // namespace lanewise::cpu
