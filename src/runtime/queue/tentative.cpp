#include "runtime/queue/tentative.h"

#include <utility>

namespace lanewise::runtime {
namespace {

thread_local bool waits_are_tentative = false;

}  // namespace

TentativeWaits::TentativeWaits() : were_on_(std::exchange(waits_are_tentative, true)) {}

TentativeWaits::~TentativeWaits() { waits_are_tentative = were_on_; }

bool TentativeWaits::are_on() { return waits_are_tentative; }

}  // namespace lanewise::runtime
