#include "backends/opencl/reports.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "ir/blocks.h"
#include "ir/printed_text.h"
#include "support/text.h"

namespace lanewise::opencl {
namespace {

using namespace ir;

constexpr size_t kWordBytes = sizeof(uint32_t);
constexpr size_t kRecordWords = 2, kValueWords = 3;

Expr word(Wide value) { return constant(Scalar::UInt32, value); }
/// The index of the word at `offset` bytes.
Expr place(size_t offset) { return int64(static_cast<int64_t>(offset / kWordBytes)); }

/// Writes what takes the place of one statement.
struct Reporter {
  Function& function;
  Expr report;
  SiteId site;  ///< Of its own accesses.
  Span span;

  Statement perform(Op op, Expr index, Expr value, std::optional<VariableId> result = {}) const {
    return {
        Perform{op, {report, std::move(index), convert(std::move(value), Scalar::UInt32)}, result, site, kWordBytes},
        span};
  }
  Statement when(Expr condition, Block body) const { return {If{std::move(condition), std::move(body), {}}, span}; }

  Block raise(SiteId raised) const {
    const VariableId earlier = function.add_variable({"raised_before", Scalar::UInt32});
    Block describe = {perform(Op::Store, place(offsetof(c::FaultRecord, site)), word(raised))};
    for (int axis = 0; axis < 3; ++axis) {
      const size_t along = axis * kWordBytes;
      describe.push_back(
          perform(Op::Store, place(offsetof(c::FaultRecord, block) + along), position(Op::BlockIdx, axis)));
      describe.push_back(
          perform(Op::Store, place(offsetof(c::FaultRecord, thread) + along), position(Op::ThreadIdx, axis)));
    }
    return {perform(Op::AtomicExchange, place(offsetof(c::FaultRecord, raised)), word(1), earlier),
            when(make(Op::Eq, {function.read(earlier), word(0)}), std::move(describe)),
            {Perform{.op = Op::Raise, .site = site}, span}};
  }

  Block print(const Perform& output) const {
    const VariableId start = function.add_variable({"record", Scalar::UInt32});
    Block write;
    size_t length = 0;
    const auto add = [&](Expr value) {
      const Expr offset = place(sizeof(ReportHeader) + length++ * kWordBytes);
      write.push_back(
          perform(Op::Store, make(Op::Add, {convert(function.read(start), Scalar::Int64), offset}), std::move(value)));
    };
    add(word(output.site));
    add(word(output.operands.size()));
    for (const Expr& value : output.operands) {
      const VariableId bits = function.add_variable({"printed", Scalar::UInt64});
      write.push_back(
          {Assign{bits, is_float(value->type) ? bitcast(value, Scalar::UInt64) : convert(value, Scalar::UInt64)},
           span});
      add(word(static_cast<int>(value->type)));
      add(function.read(bits));
      add(make(Op::Shr, {function.read(bits), constant(Scalar::UInt64, 32)}));
    }
    write.push_back(perform(Op::AtomicAdd, place(offsetof(ReportHeader, written)), word(length)));

    // Threads stop asking for room once it has run out, so that the count cannot wrap.
    const Expr wanted = place(offsetof(ReportHeader, wanted));
    const Expr fits = make(Op::Le, {function.read(start), word(kMostRecordWords - length)});
    return {when(make(Op::Le, {load(Scalar::UInt32, report, wanted, kWordBytes, site), word(kMostRecordWords)}),
                 {perform(Op::AtomicAdd, wanted, word(length), start), when(fits, std::move(write))})};
  }
};

}  // namespace

void report_through_buffer(Module& module) {
  const auto report = static_cast<BufferId>(module.buffers.size());
  const auto site = static_cast<SiteId>(module.sites.size());
  module.buffers.push_back({.name = "report", .space = Space::Global, .element = Scalar::UInt32});
  module.inputs.push_back({Scalar::Buffer, report});
  module.sites.emplace_back();
  for (Function& function : module.functions) {
    ir::rewrite_statements(function.body, [&](Statement statement, Block& out) {
      const Reporter reporter = {function, buffer(report), site, statement.span};
      const auto* perform = statement.as<Perform>();
      if (perform && perform->op == Op::Print) {
        ir::append(out, reporter.print(*perform));
      } else if (perform && perform->op == Op::Raise) {
        ir::append(out, reporter.raise(perform->site));
      } else {
        out.push_back(std::move(statement));
      }
    });
  }
}

void deliver(const ReportHeader& header, std::span<const uint32_t> records, runtime::Fault launch,
             runtime::Listener& listener) {
  const Module* const module = launch.module.get();
  // Nothing keeps a kernel's stray stores out of the buffer, so no word of it is trusted.
  const auto is_whole = [&] {
    return records.size() >= kRecordWords && records[0] < module->sites.size() &&
           records[1] <= (records.size() - kRecordWords) / kValueWords;
  };
  std::string text;
  while (is_whole()) {
    std::vector<std::string> values;
    for (size_t index = 0; index < records[1]; ++index) {
      const auto value = records.subspan(kRecordWords + index * kValueWords);
      values.push_back(printed_value(static_cast<Scalar>(value[0]), value[1] | uint64_t{value[2]} << 32));
    }
    text += printed_text(module->sites[records[0]], values);
    records = records.subspan(kRecordWords + values.size() * kValueWords);
  }
  if (!text.empty()) listener.on_print(text);
  if (const c::FaultRecord& fault = header.fault; fault.raised != 0 && fault.site < module->sites.size()) {
    launch.site = fault.site;
    launch.block = fault.block;
    launch.thread = fault.thread;
    listener.on_fault(launch);
  }
  if (header.wanted != header.written) {
    listener.on_failure(cat("kernel ", module->kernel().name, " printed more than the ",
                            kMostRecordWords * kWordBytes >> 20,
                            " MiB that one launch on OpenCL can hold, so some lines are missing"));
  }
}

}  // namespace lanewise::opencl
