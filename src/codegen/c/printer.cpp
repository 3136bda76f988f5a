#include "codegen/c/printer.h"

#include "codegen/c/file.h"

namespace lanewise::c {

Source print(const ir::Module& module, const ir::Assumptions& assumptions, const Dialect& dialect) {
  File file(dialect, Reader::Runtime);
  const std::string name = file.names.declare(module.kernel().name);
  const Signature signature = file.add(module, assumptions, name);
  return {file.text(), name, signature};
}

}  // namespace lanewise::c
