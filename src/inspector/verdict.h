// From counts to what they mean on one GPU.
#pragma once

#include "inspector/totals.h"

namespace lanewise::inspector {

Verdict judge(const Totals& totals, const Gpu& gpu);

}  // namespace lanewise::inspector
