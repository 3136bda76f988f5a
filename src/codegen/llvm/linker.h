#pragma once

#include <string_view>

namespace llvm::orc {
class JITDylib;
}

namespace lanewise::cpu {

/// An object file linked into this process by LLVM's ORC, until this is destroyed.
class LinkedObject {
 public:
  /// A debuggable one is announced to debuggers.
  LinkedObject(std::string_view object, bool is_debuggable);
  LinkedObject(const LinkedObject&) = delete;
  LinkedObject& operator=(const LinkedObject&) = delete;
  ~LinkedObject();

  /// The address of a symbol. Throws `DeviceError` if the object cannot be linked.
  void* find(std::string_view name) const;

 private:
  llvm::orc::JITDylib* library_;
};

}  // namespace lanewise::cpu
