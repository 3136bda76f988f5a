#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "ir/module.h"
#include "lanewise/saved.h"
#include "runtime/kernel/overloads.h"
#include "saved/file.h"
#include "support/large_stack.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise {
namespace {

KernelSet kernels_in(std::string_view contents, std::string_view origin) {
  return on_large_stack([&] {
    KernelSet kernels;
    for (saved::Entry& entry : saved::decode(contents, origin)) {
      ir::Module& module = entry.for_debugger && settings::debugs_every_kernel() ? *entry.for_debugger : entry.module;
      kernels.add(entry.name, Kernel(std::move(module), entry.options));
    }
    return kernels;
  });
}

std::string read_file(const std::filesystem::path& path) {
  const auto fail = [&] {
    throw Error(cat("cannot read ", path.native(), ": ", std::generic_category().message(errno)));
  };
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail();
  std::string contents;
  std::array<char, 4096> piece = {};
  // Another kind of file may be huge.
  while (std::feof(file.get()) == 0 && saved::starts_well(contents)) {
    contents.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail();
  }
  return contents;
}

}  // namespace

Kernel KernelSet::operator[](std::string_view name) const {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  throw Error(cat("there is no kernel '", name,
                  "': ", kernels_.empty() ? "there are none" : cat("expected one of ", join(names(), ", "))));
}

std::vector<std::string> KernelSet::names() const {
  std::vector<std::string> all;
  for (const auto& [name, kernel] : kernels_) all.push_back(name);
  return all;
}

void KernelSet::add(const std::string& name, const Kernel& kernel) {
  const auto [found, is_new] = kernels_.try_emplace(name, kernel);
  if (is_new) return;
  std::vector<Kernel> typed = found->second.overloads();
  for (const Kernel& added : kernel.overloads()) {
    const auto is_alike = [&](const Kernel& known) {
      return std::ranges::equal(known.argument_types(), added.argument_types()) &&
             known.module().index_space == added.module().index_space &&
             known.module().shared_arguments == added.module().shared_arguments;
    };
    if (std::ranges::any_of(typed, is_alike)) {
      throw Error(cat("two kernels named ", name, " take ", runtime::describe(added.argument_types())));
    }
    typed.push_back(added);
  }
  found->second = Kernel(std::make_shared<runtime::Overloads>(name, std::move(typed)));
}

KernelSet load_kernels(const std::filesystem::path& file) { return kernels_in(read_file(file), file.native()); }

KernelSet load_kernels(std::span<const std::byte> contents) {
  return kernels_in({reinterpret_cast<const char*>(contents.data()), contents.size()}, "the data");
}

}  // namespace lanewise
