// Advice on instructions that do no good: those of idle lanes, and float64 that nobody asked for.
#include <algorithm>
#include <set>
#include <utility>

#include "inspector/advisor.h"
#include "ir/spelling.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

const char* sort_of(const ir::Local& local) {
  if (const auto* array = std::get_if<ArrayType>(&local.type))
    return is_float(array->element.scalar()) ? "float array" : "int array";
  const auto* scalar = std::get_if<Scalar>(&local.type);
  if (scalar == nullptr) return "other";
  if (*scalar == Scalar::Float64 && local.is_parameter) return "float64 argument";
  return is_integer(*scalar) ? "int" : is_float(*scalar) ? "float" : "other";
}

}  // namespace

void advise_on_branches(Advisor& advisor) {
  const double all = advisor.work.issued.instructions / advisor.scale();
  for (const auto& [place, idle] : advisor.kernel.idle_under) {
    const BranchUse& branch = advisor.totals.branches.at(place);
    if (branch.visits < 8 || 2 * branch.divergent < branch.visits || idle < 0.25 * all) continue;
    Work after = advisor.work;
    after.issued = {};
    after.issued.add(advisor.work.issued, 1 - idle / all);
    advisor.add(
        {"divergence", place,
         cat("the lanes of a warp part at `", place.text, "`, and wait for each other through ", percent(idle / all),
             " of the instructions. Deal out the work so that 32 neighbours go the same way"),
         "instructions", all, all - idle},
        after);
  }
}

void advise_on_float64(Advisor& advisor) {
  const std::set<Place>& places = advisor.kernel.float64;
  const Work& work = advisor.work;
  if (work.flops64 == 0) return;  // They never ran.
  std::set<uint32_t> lines;
  for (const Place& place : places) lines.insert(place.line);
  const bool is_cpp = ir::is_cpp_at(*advisor.main.module, span_in_file(*advisor.main.module, *places.begin()));
  Advice advice{
      "float64",
      *places.begin(),
      cat(lines.size() > 1 ? "lines " : "line ", join(lines, ", "), lines.size() > 1 ? " compute" : " computes",
          is_cpp ? " in float64, because a number such as 0.1 is a double. Write 0.1f"
                 : " in float64, because a Python float is one and so is an integer that "
                   "meets a float32. Make those float32",
          ", which changes the last bits of the result"),
      "float64 operations",
      work.flops64 / advisor.scale(),
      0};
  advice.statements.assign(places.begin(), places.end());
  for (const ir::Function& function : advisor.main.module->functions) {
    for (const ir::Local& local : function.locals) {
      std::string& sort = advice.variables[{function.name, local.name}];
      // A name that starts as an integer and is then given a float, as a sum is, is a float.
      if (!sort.starts_with("float")) sort = sort_of(local);
    }
  }
  // The conversions go, and the maths library is shorter for float32.
  Work after = work;
  after.issued = {work.issued.instructions - work.issued.float64 / 2, work.issued.float32 + work.issued.float64 / 2, 0};
  advisor.add(std::move(advice), after);
}

}  // namespace lanewise::inspector
