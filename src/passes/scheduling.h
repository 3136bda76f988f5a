// Choosing a kernel's schedule with the cost model, and the passes that carry it out.
#pragma once

#include <string>
#include <vector>

#include "analysis/schedule.h"
#include "passes/schedule/tile_threads.h"

namespace lanewise::passes {

struct Scheduled {
  ir::Module module;
  analysis::Schedule schedule;
  RowSites row_sites = {};
};

/// Takes what `prepare_for_cpu` gives. Of the schedules that agree with `pins`, uses the one that should run fastest.
Scheduled apply_best_schedule(const ir::Module& module, const ir::Assumptions& assumptions,
                              const analysis::Processor& processor, const analysis::SchedulePins& pins);

/// The single changes to that schedule that are worth timing, such as "width=8", with the most promising first.
std::vector<std::string> promising_changes(const ir::Module& module, const ir::Assumptions& assumptions,
                                           const analysis::Processor& processor);

}  // namespace lanewise::passes
