#include "frontend/python/linked_code.h"

#include <set>

#include "frontend/renumbering.h"
#include "ir/addresses.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

class Importer {
 public:
  Importer(Program& program, const LinkedFunction& linked)
      : program_(program), from_(linked.code.module), first_source_(linked.first_source) {}

  ir::FunctionId run() {
    for (size_t k = 1; k < from_.functions.size(); ++k) {
      ir::for_each_node(from_.functions[k].body, [&](const ir::Expr& node) {
        if (node->op == ir::Op::Buffer && is_private(node->id)) passed_on_.insert(node->id);
      });
    }
    for (ir::Site site : from_.sites) add_site(std::move(site));
    for (ir::FunctionId id = 0; id < from_.functions.size(); ++id) program_.add_function(copy_of(id));
    return first_function_;
  }

 private:
  /// Whether only the first function may name it, so that the others must be given it.
  bool is_private(ir::BufferId id) const {
    return from_.buffers[id].space == Space::Global || from_.buffers[id].space == Space::Local;
  }

  void move(ir::Span& span) const { span.source += first_source_; }

  void add_site(ir::Site site) {
    move(site.span);
    if (site.caller != 0) site.caller += first_site_;
    if (site.exception != 0) {
      const bool is_assert = site.exception == static_cast<uint32_t>(ir::DeviceFault::Assert);
      const Value message{Text{join(site.pieces, "")}};
      std::tie(site.exception, site.name) = program_.host.exception(
          program_.host.exception_class(is_assert ? "AssertionError" : "RuntimeError"), {&message, 1});
    }
    program_.module.sites.push_back(std::move(site));
  }

  ir::BufferId copy_of_buffer(ir::BufferId id) {
    ir::Buffer buffer = from_.buffers[id];
    // Two functions of one file see the same shared variables.
    const std::string place = cat(from_.sources[buffer.span.source].path, ':', buffer.span.line, ':', buffer.name);
    move(buffer.span);
    buffer.owner = first_function_;
    if (buffer.space != Space::Shared || buffer.is_dynamic) return program_.buffer(std::move(buffer), id);
    const auto [entry, is_new] = program_.linked_shared.try_emplace(place);
    if (is_new) entry->second = program_.buffer(std::move(buffer), id);
    return entry->second;
  }

  ir::Function copy_of(ir::FunctionId id) {
    ir::Function function = from_.functions[id];
    std::map<ir::BufferId, ir::Expr> received;
    const auto receive = [&](ir::BufferId buffer) {
      const ir::Buffer& own = from_.buffers[buffer];
      function.parameters.push_back(function.add_variable({own.name, Scalar::Buffer, own.element}));
      received[buffer] = function.read(function.parameters.back());
    };
    for (size_t word = 0; id == 0 && word < from_.inputs.size(); ++word) {
      if (from_.inputs[word].type != Scalar::Buffer) {
        function.parameters.push_back(from_.inputs[word].id);
        continue;
      }
      receive(from_.inputs[word].id);
      word += 2;
    }
    if (id != 0) std::ranges::for_each(passed_on_, receive);

    ir::for_each_statement(function.body, [&](ir::Statement& statement) {
      move(statement.span);
      auto* call = statement.as<ir::Call>();
      if (call == nullptr) return;
      call->callee += first_function_;
      for (const ir::BufferId buffer : passed_on_) call->arguments.push_back(ir::buffer(buffer));
    });
    ir::rewrite_nodes(function.body, [&](const ir::Expr& node) {
      const auto found = node->op == ir::Op::Buffer ? received.find(node->id) : received.end();
      return found != received.end() ? found->second : node;
    });
    renumber(
        function.body, [&](ir::BufferId buffer) { return copy_of_buffer(buffer); },
        [&](ir::SiteId site) { return first_site_ + site; });
    move(function.span);
    return function;
  }

  Program& program_;
  const ir::Module& from_;
  uint32_t first_source_;
  ir::FunctionId first_function_ = static_cast<ir::FunctionId>(program_.module.functions.size());
  ir::SiteId first_site_ = static_cast<ir::SiteId>(program_.module.sites.size());
  std::set<ir::BufferId> passed_on_;
};

}  // namespace

ir::FunctionId import_linked(Program& program, const LinkedFunction& linked) {
  const auto [entry, is_new] = program.linked.try_emplace(&linked);
  if (is_new) entry->second = Importer(program, linked).run();
  return entry->second;
}

}  // namespace lanewise::frontend
