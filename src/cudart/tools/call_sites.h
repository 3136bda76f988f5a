// The line of the program that has called the runtime.
#pragma once

#include "runtime/host.h"

namespace lanewise::cudart {

/// The innermost line on this thread's stack that is not in a system header or in lanewise. Null if none is known.
const Origin* call_site();

/// While it lives, `origin` is the thread's call site, unless it is null.
class KnownCallSite {
 public:
  explicit KnownCallSite(const Origin* origin);
  KnownCallSite(const KnownCallSite&) = delete;
  KnownCallSite& operator=(const KnownCallSite&) = delete;
  ~KnownCallSite();
};

}  // namespace lanewise::cudart
