#pragma once

#include <memory>

#include "backends/opencl/context.h"
#include "backends/opencl/transfers.h"
#include "runtime/backend.h"

namespace lanewise::opencl {

std::unique_ptr<runtime::Stream> make_stream(Context& context, Transfers& transfers, runtime::Listener& listener);

}  // namespace lanewise::opencl
