#include "nvcc/build.h"

#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>

#include "ir/text/printer.h"
#include "lanewise/error.h"
#include "nvcc/clang.h"
#include "nvcc/device_link.h"
#include "nvcc/system.h"
#include "nvcc/toolchain.h"
#include "saved/image.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::nvcc {

namespace fs = std::filesystem;

namespace {

std::string listing(const ir::Image& image) {
  const auto is_ordinary = [](const ir::ImageKernel& kernel) { return !kernel.module.options.debuggable; };
  std::vector<std::reference_wrapper<const ir::ImageKernel>> kernels;
  std::ranges::copy_if(image.kernels, std::back_inserter(kernels), is_ordinary);
  return join(kernels, "\n",
              [](const ir::ImageKernel& kernel) { return cat("// ", kernel.name, '\n', ir::to_text(kernel.module)); });
}

bool has_kernels(const std::string& text) {
  return text.find("__global__ ") != std::string::npos ||
         llvm::Regex("<<<.*,.*>>> *\\(", llvm::Regex::Newline).match(text);
}

void report(const Outcome& outcome) {
  std::cerr << outcome.messages;
  if (!outcome.succeeded) throw Failed();
}

class Build {
 public:
  explicit Build(const Request& request) : request_(request), tools_(request, scratch_) {}

  void run() {
    if (request_.is_verbose) std::cerr << tools_.settings();
    check_inputs();
    if (!request_.exported.empty()) return export_function();
    Words linked;
    for (const auto& [word, is_file] : request_.inputs) {
      if (!is_file || language_of(word).empty()) {
        linked.push_back(word);
      } else if (request_.goal < Goal::Objects) {
        compile(word, linked.emplace_back(intermediate(fs::path(word).stem().string() + ".o")));
      } else {
        translate(word);
      }
    }
    switch (request_.goal) {
      case Goal::Program: return link(linked);
      case Goal::Archive: return archive(linked);
      case Goal::DeviceLink: return link_device_code(device_code_in(linked), output_or("a_dlink.o"));
      default: return;
    }
  }

 private:
  /// "cu", "c++" or "c", or nothing for what goes to the linker.
  std::string language_of(const fs::path& file) const {
    static const std::map<std::string, std::string> languages = {
        {".cu", "cu"}, {".c", "c"}, {".cc", "c++"}, {".cpp", "c++"}, {".cxx", "c++"}, {".c++", "c++"},
        {".C", "c++"}, {".o", ""},  {".obj", ""},   {".a", ""},      {".so", ""},     {".lo", ""}};
    const auto found = languages.find(file.extension());
    if (found != languages.end() ? found->second.empty() : file.filename().string().find(".so.") != std::string::npos)
      return "";
    if (!request_.language.empty()) return request_.language;
    if (found == languages.end())
      throw Error(cat("cannot tell what kind of file ", file.string(), " is\nhelp: -x cu reads it as CUDA C++"));
    return found->second;
  }

  void check_inputs() const {
    int files = 0, sources = 0;
    for (const auto& [word, is_file] : request_.inputs) {
      if (!is_file) continue;
      std::error_code error;
      if (!request_.is_dry_run && !fs::exists(word, error)) throw Error(cat("there is no file ", word));
      if (fs::equivalent(word, request_.output, error)) throw Error(cat("the output would overwrite the input ", word));
      ++files;
      sources += language_of(word).empty() ? 0 : 1;
    }
    if (request_.goal < Goal::Objects ? request_.inputs.empty() : sources == 0)
      throw Error(files == 0 ? "no input files\nhelp: lanewise-nvcc --help lists the options"
                             : "none of the inputs is a source");
    if (request_.goal >= Goal::Objects && sources > 1 && !request_.output.empty() && request_.exported.empty())
      throw Error("-o names one output, and each of several sources would have its own");
  }

  std::string output_or(const fs::path& usual) const {
    return request_.output.empty() ? (request_.output_folder / usual).string() : request_.output;
  }

  std::string intermediate(const std::string& name) {
    if (!request_.keeps_files) return scratch_.file(name);
    const int earlier = kept_[name]++;
    return fs::path(request_.kept_folder) / (earlier == 0 ? name : cat(earlier, '-', name));
  }

  /// Whether to take the step.
  bool announce(const Words& command) const {
    if (request_.is_verbose) std::cerr << "#$ " << shown(command) << '\n';
    return !request_.is_dry_run;
  }

  void execute(const Words& command) const {
    if (const int status = announce(command) ? status_of(command) : 0) throw Failed{status};
  }

  /// Takes a source to a goal that links nothing.
  void translate(const std::string& source) {
    const std::string language = language_of(source), stem = fs::path(source).stem();
    const std::string printed = request_.output.empty() ? "-" : request_.output;
    if (request_.goal == Goal::Objects) return compile(source, output_or(stem + ".o"));
    if (request_.goal == Goal::Preprocessed || request_.goal == Goal::Dependencies) {
      const Side side = request_.goal == Goal::Preprocessed ? Side::Device : Side::Host;
      Words command = language == "cu" ? tools_.clang_command(side) : tools_.host_command(language);
      append(command, dependency_options(request_.output_folder / fs::path(stem + ".o")));
      append(command, {"-E", source, "-o", printed});
      if (language != "cu") return execute(command);
      if (announce({"preprocess", source})) report(run_clang(compiler_arguments(command)));
      return;
    }
    if (language != "cu") throw Error(cat(source, " is not CUDA C++\nhelp: -x cu reads it as such"));
    if (!announce_device_code(source)) return;
    const std::string output = request_.goal == Goal::Ir ? printed : output_or(stem + request_.image_suffix);
    Words command = tools_.clang_command(Side::Device);
    append(command, dependency_options(output));
    append(command, {"-fsyntax-only", source});
    const auto show = request_.goal == Goal::Ir ? listing : saved::encode_image;
    write_file(output, lowered(compiler_arguments(command), show));
  }

  /// Each source is a unit of its own. What it includes is listed beside it, in a rule for make.
  void export_function() {
    std::vector<clang::ASTContext*> trees;
    for (const auto& [source, is_file] : request_.inputs) {
      if (!is_file) continue;
      Words command = tools_.clang_command(Side::Device);
      const std::string unit = cat("-cuid=", llvm::xxh3_64bits(read_file(source)));
      append(command, {unit, "-Xclang", unit, "-MD", "-MT", "image", "-MF", source + ".d", "-fsyntax-only", source});
      trees.push_back(parse_device_code(compiler_arguments(command)));
    }
    write_file(output_or("a.fatbin"), lowered(trees, saved::encode_image));
  }

  Words dependency_options(const std::string& target) const {
    Words options = request_.dependency_options;
    const auto has = [&](const char* option) { return std::ranges::count(options, option) > 0; };
    if (options.empty() || !(has("-M") || has("-MM") || has("-MD") || has("-MMD"))) return {};
    const bool is_final = request_.goal >= Goal::Objects;
    const std::string made = is_final ? target : output_or("a.out");
    if (!has("-MT")) append(options, {"-MQ", made});
    if (!has("-MF") && request_.goal != Goal::Dependencies)
      append(options, {"-MF", fs::path(made).replace_extension(".d")});
    return options;
  }

  /// CMake reads the default architecture from this line.
  bool announce_device_code(const std::string& source) const {
    return announce({"compile", "-arch", cat("compute_", request_.architecture().number), source});
  }

  frontend::cuda::LoweringOptions lowering_options() const {
    return {request_.fast_math, request_.fuses_products, request_.exported};
  }

  std::string lowered(const Words& arguments, const std::function<std::string(const ir::Image&)>& show) const {
    return lowered(std::vector{parse_device_code(arguments)}, show);
  }

  std::string lowered(const std::vector<clang::ASTContext*>& trees,
                      const std::function<std::string(const ir::Image&)>& show) const {
    return on_large_stack([&] {
      ir::Image image = frontend::cuda::lower(trees, lowering_options());
      if (request_.goal <= Goal::Objects || request_.has_device_debugging)
        frontend::cuda::add_debug_builds(image, trees, lowering_options());
      return show(image);
    });
  }

  void compile(const std::string& source, const std::string& object) {
    const std::string language = language_of(source);
    if (language == "cu") return compile_cuda(source, object);
    Words command = tools_.host_command(language);
    append(command, dependency_options(object));
    append(command, {"-c", source, "-o", object});
    try {
      execute(command);
    } catch (const Failed&) {
      if (has_kernels(read_file(source)))
        std::cerr << "help: only a .cu file may have kernels and launches: rename " << source << ", or add -x cu\n";
      throw;
    }
  }

  /// The two sides are compiled at once. The host's waits for the image only when it comes to embed it.
  void compile_cuda(const std::string& source, const std::string& object) {
    if (!announce_device_code(source)) return;
    Words device = tools_.clang_command(Side::Device), host = tools_.clang_command(Side::Host);
    // Static kernels and variables of relocatable objects get this in their names.
    const std::string unit = cat(llvm::xxh3_64bits(cat(fs::absolute(source).string(), '\n', shown(host))));
    for (Words* side : {&device, &host}) append(*side, {"-cuid=" + unit, "-Xclang", "-cuid=" + unit});
    append(device, {"-fsyntax-only", source});
    const Words device_arguments = compiler_arguments(device);
    const std::string kept = request_.keeps_files ? intermediate(fs::path(source).stem().string() + ".ir") : "";
    Child device_side([&] {
      if (request_.is_relocatable) return pack({take_snapshot(device_arguments), lowering_options()});
      return lowered(device_arguments, [&](const ir::Image& image) {
        if (!kept.empty()) write_file(kept, listing(image));
        return saved::encode_image(image);
      });
    });

    append(host, dependency_options(object));
    append(host, {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", device_side.path(), "-c", source, "-o", object});
    const Outcome outcome = run_clang(compiler_arguments(host), request_.is_relocatable ? unit : "");
    // Most mistakes show on both sides, and are told once.
    if (reporting_errors([&] { device_side.finish(); }) != 0) {
      if (fs::is_regular_file(object)) fs::remove(object);
      throw Failed();
    }
    report(outcome);
  }

  DeviceLink device_code_in(const Words& linked) const {
    DeviceLink found;
    if (request_.is_dry_run) return found;
    for (const std::string& word : linked) {
      std::error_code ignored;
      const fs::path file = word.starts_with("-l") ? library_named(word.substr(2)) : fs::path(word);
      if (fs::is_regular_file(file, ignored)) found.add(file);
    }
    return found;
  }

  fs::path library_named(const std::string& name) const {
    for (const fs::path folder : request_.library_folders) {
      for (const std::string& file :
           name.starts_with(':') ? Words{name.substr(1)} : Words{"lib" + name + ".so", "lib" + name + ".a"}) {
        if (std::error_code ignored; fs::exists(folder / file, ignored)) return folder / file;
      }
    }
    return {};
  }

  void link_device_code(const DeviceLink& units, const std::string& object) {
    if (!announce({"link-device-code", "-o", object})) return;
    const std::string source = scratch_.file("device_link.c");
    write_file(source, units.registration(on_large_stack([&] { return saved::encode_image(units.lower()); })));
    report(run_clang(compiler_arguments({"-w", "-fPIC", "-c", source, "-o", object})));
  }

  void link(Words linked) {
    if (request_.links_device_code) {
      if (const DeviceLink units = device_code_in(linked); units.is_needed())
        link_device_code(units, *linked.insert(linked.begin(), intermediate("a_dlink.o")));
    }
    const std::string output = output_or("a.out");
    execute(tools_.link_command(linked, output));
    if (!request_.runs) return;
    Words command = {fs::absolute(output)};
    append(command, request_.run_arguments);
    execute(command);
  }

  void archive(const Words& linked) {
    const std::string output = output_or("a.a");
    Words command = {"ar", "qcs", output};
    std::ranges::copy_if(linked, std::back_inserter(command),
                         [](const std::string& word) { return word.ends_with(".o"); });
    if (!request_.is_dry_run && fs::is_regular_file(output)) fs::remove(output);
    execute(command);
  }

  const Request& request_;
  Scratch scratch_;
  Toolchain tools_;
  std::map<std::string, int> kept_;
};

}  // namespace

void build(const Request& request) { Build(request).run(); }

}  // namespace lanewise::nvcc
