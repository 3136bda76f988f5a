// The whole C++ API.
//
// Names in `lanewise::ir`, `lanewise::runtime` and `lanewise::detail`, and the members that are marked "for lanewise
// itself", are no part of it.
#pragma once

#include "lanewise/array.h"
#include "lanewise/device.h"
#include "lanewise/error.h"
#include "lanewise/event.h"
#include "lanewise/geometry.h"
#include "lanewise/graph.h"
#include "lanewise/kernel.h"
#include "lanewise/number.h"
#include "lanewise/queue.h"
#include "lanewise/saved.h"
#include "lanewise/solvers.h"
#include "lanewise/timer.h"
#include "lanewise/types.h"
