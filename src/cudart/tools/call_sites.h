// The line of the program that has called the runtime.
#pragma once

#include "runtime/host.h"

namespace lanewise::cudart {

/// The innermost line on this thread's stack that is not in a system header or in lanewise. Null if none is known.
const Origin* call_site();

/// Where `<<<...>>>` stands. Its line is looked up beforehand only for a tool.
struct LaunchSite {
  const Origin* origin;
  const void* return_address;
};

/// While it lives, `site` is the thread's call site, unless its line is not known.
class KnownCallSite {
 public:
  explicit KnownCallSite(LaunchSite site);
  KnownCallSite(const KnownCallSite&) = delete;
  KnownCallSite& operator=(const KnownCallSite&) = delete;
  ~KnownCallSite();
};

}  // namespace lanewise::cudart
