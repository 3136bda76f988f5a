#include "nvcc/options.h"

#include <algorithm>
#include <charconv>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::nvcc {

const char* const kUsage = R"(usage: lanewise-nvcc [OPTIONS] FILE...

Builds CUDA C++ programs that run on the CPU. It takes nvcc's options, and these are the usual ones:

  -o FILE                    the output
  -c, -dc, -dlink            make objects, make relocatable objects, link their device code
  -shared, -lib, -run        make a shared library, make a static one, run the program
  -E, -M, -MD, -MF FILE      preprocess, list the headers that a source needs
  -I DIR, -D NAME[=VALUE]    for the preprocessor, as are -U, -isystem and -include
  -L DIR, -l NAME            for the linker
  -std=c++17, -O2, -g        as for g++
  -arch=sm_90, -gencode ...  the value of __CUDA_ARCH__
  -x cu                      read every source as CUDA C++
  --use_fast_math            faster and less exact arithmetic in kernels
  -ccbin COMPILER            the compiler that links, and that compiles C and C++ files (g++)
  -Xcompiler, -Xlinker LIST  options for that compiler, and for its linker
  --options-file FILE        more options
  -fatbin                    write the device code alone, for cuModuleLoad
  --lanewise-ir              print the IR of each kernel
  --lanewise-home            print the folder that stands in for a CUDA toolkit
  -v, --version

Options that only tune code for a GPU are accepted, and do nothing.

examples:
  lanewise nvcc -O2 -arch=sm_90 app.cu -o app && ./app
  make NVCC=lanewise-nvcc
)";

namespace {

using Apply = decltype(Option::apply);
using Text = const std::string&;

/// The earliest stop that is asked for counts, as in `-c -E`.
Apply stop_at(Goal goal) {
  return [goal](Request& request, Text) { request.goal = std::max(request.goal, goal); };
}

Apply turn(bool Request::* flag, bool value = true) {
  return [=](Request& request, Text) { request.*flag = value; };
}

Apply store(std::string Request::* text) {
  return [=](Request& request, Text value) { request.*text = value; };
}

/// Passes on `option`, and then its value if it has one.
Apply pass(Words Request::* words, const char* option) {
  return [=](Request& request, Text value) {
    (request.*words).emplace_back(option);
    if (!value.empty()) (request.*words).push_back(value);
  };
}

Apply pass_joined(Words Request::* words, const char* option) {
  return [=](Request& request, Text value) { (request.*words).push_back(option + value); };
}

Apply refuse(const char* reason) {
  return [=](Request&, Text) { throw Error(cat("is not supported: ", reason)); };
}

Text one_of(Text value, const Words& choices) {
  if (std::ranges::count(choices, value) == 0)
    throw Error(cat("takes one of ", join(choices, ", "), ", not '", value, "'"));
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

Apply choose(std::string Request::* text, const Words& choices) {
  return [=](Request& request, Text value) { request.*text = one_of(value, choices); };
}

Apply decide(bool Request::* flag) {
  return [=](Request& request, Text value) { request.*flag = one_of(value, {"true", "false"}) == "true"; };
}

void add_architecture(Request& request, Text name) {
  if (name == "native" || name == "all" || name == "all-major")
    return request.architectures.push_back({kTwinArchitecture});
  const size_t bar = name.find('_');
  const std::string family = name.substr(0, bar);
  Architecture found = {0};
  if (bar != std::string::npos) found.suffix = std::from_chars(&name[bar + 1], &name[name.size()], found.number).ptr;
  if ((family != "sm" && family != "compute" && family != "lto") || found.number < 20 || found.number > 199 ||
      (!found.suffix.empty() && found.suffix != "a" && found.suffix != "f"))
    throw Error(cat("takes an architecture such as sm_90, not '", name, "'"));
  request.architectures.push_back(found);
}

void add_generated_code(Request& request, Text value) {
  std::string plain = value;
  std::erase_if(plain, [](char letter) { return letter == '"' || letter == '\\'; });
  const size_t key = plain.find("arch=");
  if (key == std::string::npos) throw Error(cat("takes a value such as arch=compute_90,code=sm_90, not '", value, "'"));
  add_architecture(request, plain.substr(key + 5, plain.find(',', key) - key - 5));
}

Apply list_dependencies(const char* option) {
  return [=](Request& request, Text none) {
    stop_at(Goal::Dependencies)(request, none);
    request.dependency_options.emplace_back(option);
  };
}

void compile_relocatable(Request& request, Text none) {
  stop_at(Goal::Objects)(request, none);
  request.is_relocatable = true;
}

void make_cubin(Request& request, Text none) {
  stop_at(Goal::Image)(request, none);
  request.image_suffix = ".cubin";
}

void add_linker_options(Request& request, Text value) {
  for (const std::string& word : split_words(value)) {
    request.inputs.push_back({"-Xlinker", false});
    request.inputs.push_back({word, false});
  }
}

void choose_default_stream(Request& request, Text value) {
  if (one_of(value, {"legacy", "null", "per-thread"}) == "per-thread")
    request.preprocessor_options.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
}

std::vector<Option> make_options() {
  using enum Option::Takes;
  using R = Request;
  constexpr const char* kNoPtx =
      "lanewise makes no code for a GPU; --lanewise-ir prints the kernels, and -fatbin saves them";
  return {
      // What to make.
      {"link", "link"},
      {"lib", "lib", Nothing, stop_at(Goal::Archive)},
      {"device-link", "dlink", Nothing, stop_at(Goal::DeviceLink)},
      {"compile", "c", Nothing, stop_at(Goal::Objects)},
      {"device-w", "dw", Nothing, stop_at(Goal::Objects)},
      {"device-c", "dc", Nothing, compile_relocatable},
      {"fatbin", "fatbin", Nothing, stop_at(Goal::Image)},
      {"cubin", "cubin", Nothing, make_cubin},
      {"lanewise-ir", "lanewise-ir", Nothing, stop_at(Goal::Ir)},
      {"lanewise-export", "lanewise-export", Value, store(&R::exported)},
      {"preprocess", "E", Nothing, stop_at(Goal::Preprocessed)},
      {"version", "V", Nothing, stop_at(Goal::Version)},
      {"help", "h", Nothing, stop_at(Goal::Help)},
      {"lanewise-home", "lanewise-home", Nothing, stop_at(Goal::Home)},
      {"list-gpu-arch", "arch-ls", Nothing, stop_at(Goal::Architectures)},
      {"list-gpu-code", "code-ls", Nothing, stop_at(Goal::GpuCodes)},
      {"ptx", "ptx", Nothing, refuse(kNoPtx)},
      {"optix-ir", "optix-ir", Nothing, refuse(kNoPtx)},
      {"ltoir", "ltoir", Nothing, refuse(kNoPtx)},
      {"cuda", "cuda", Nothing, refuse("host code is compiled directly")},
      {"shared", "shared", Nothing, turn(&R::is_shared)},
      {"run", "run", Nothing, turn(&R::runs)},
      {"run-args", "run-args", List, [](R& r, Text value) { append(r.run_arguments, split_words(value)); }},
      {"output-file", "o", Value, store(&R::output)},
      {"output-directory", "odir", Value, store(&R::output_folder)},
      {"x", "x", Value, choose(&R::language, {"c", "c++", "cu"})},
      {"keep", "keep", Nothing, turn(&R::keeps_files)},
      {"save-temps", "save-temps", Nothing, turn(&R::keeps_files)},
      {"keep-dir", "keep-dir", Value, store(&R::kept_folder)},
      {"verbose", "v", Nothing, turn(&R::is_verbose)},
      {"dryrun", "dryrun", Nothing, [](R& r, Text) { r.is_verbose = r.is_dry_run = true; }},

      // The preprocessor.
      {"include-path", "I", List, pass(&R::preprocessor_options, "-I")},
      {"system-include", "isystem", List, pass(&R::preprocessor_options, "-isystem")},
      {"pre-include", "include", List, pass(&R::preprocessor_options, "-include")},
      {"define-macro", "D", List, pass_joined(&R::preprocessor_options, "-D")},
      {"undefine-macro", "U", List, pass_joined(&R::preprocessor_options, "-U")},
      {"generate-dependencies", "M", Nothing, list_dependencies("-M")},
      {"generate-nonsystem-dependencies", "MM", Nothing, list_dependencies("-MM")},
      {"generate-dependencies-with-compile", "MD", Nothing, pass(&R::dependency_options, "-MD")},
      {"generate-nonsystem-dependencies-with-compile", "MMD", Nothing, pass(&R::dependency_options, "-MMD")},
      {"generate-dependency-targets", "MP", Nothing, pass(&R::dependency_options, "-MP")},
      {"dependency-output", "MF", Value, pass(&R::dependency_options, "-MF")},
      {"dependency-target-name", "MT", Value, pass(&R::dependency_options, "-MT")},

      // Host code, and linking.
      {"compiler-bindir", "ccbin", Value, store(&R::host_compiler)},
      {"compiler-options", "Xcompiler", List, [](R& r, Text value) { append(r.host_options, split_words(value)); }},
      {"linker-options", "Xlinker", List, add_linker_options},
      {"library", "l", List, [](R& r, Text name) { r.inputs.push_back({"-l" + name, false}); }},
      {"library-path", "L", List, pass_joined(&R::library_folders, "")},
      {"cudart", "cudart", Value, choose(&R::runtime, {"none", "shared", "static", "hybrid"})},
      {"std", "std", Value, choose(&R::standard, {"c++03", "c++11", "c++14", "c++17", "c++20", "c++23"})},
      {"optimize", "O", Value, pass_joined(&R::code_options, "-O")},
      {"debug", "g", Nothing, pass(&R::code_options, "-g")},
      {"profile", "pg", Nothing, pass(&R::host_options, "-pg")},
      {"disable-warnings", "w", Nothing, pass(&R::code_options, "-w")},
      {"no-exceptions", "noeh", Nothing, pass(&R::code_options, "-fno-exceptions")},
      {"ftemplate-depth", "ftemplate-depth", Value, pass_joined(&R::code_options, "-ftemplate-depth=")},
      {"machine", "m", Value, [](R&, Text bits) { one_of(bits, {"64"}); }},
      {"m64", "m64"},

      // Device code.
      {"gpu-architecture", "arch", Value, add_architecture},
      {"generate-code", "gencode", Value, add_generated_code},
      {"relocatable-device-code", "rdc", Value, decide(&R::is_relocatable)},
      {"no-device-link", "nodlink", Nothing, turn(&R::links_device_code, false)},
      {"use_fast_math", "use_fast_math", Nothing, turn(&R::fast_math)},
      {"use-fast-math", "use-fast-math", Nothing, turn(&R::fast_math)},
      {"fmad", "fmad", Value, decide(&R::fuses_products)},
      {"default-stream", "default-stream", Value, choose_default_stream},
      {"device-as-default-execution-space", "default-device", Nothing,
       pass(&R::cuda_macros, "-D__LANEWISE_DEFAULT_DEVICE")},
      {"device-debug", "G", Nothing, pass(&R::cuda_macros, "-D__CUDACC_DEBUG__")},
      {"lanewise-debug-builds", "lanewise-debug-builds", Nothing, turn(&R::has_device_debugging)},
      {"extended-lambda", "extended-lambda", Nothing, pass(&R::cuda_macros, "-D__CUDACC_EXTENDED_LAMBDA__")},
      {"expt-extended-lambda", "expt-extended-lambda", Nothing, pass(&R::cuda_macros, "-D__CUDACC_EXTENDED_LAMBDA__")},
      {"expt-relaxed-constexpr", "expt-relaxed-constexpr", Nothing,
       pass(&R::cuda_macros, "-D__CUDACC_RELAXED_CONSTEXPR__")},

      // These tune code for a GPU.
      {"gpu-code", "code", Value},
      {"ptxas-options", "Xptxas", Value},
      {"nvlink-options", "Xnvlink", Value},
      {"fatbin-options", "Xfatbin", Value},
      {"Xcicc", "Xcicc", Value},
      {"maxrregcount", "maxrregcount", Value},
      {"ftz", "ftz", Value},
      {"prec-div", "prec-div", Value},
      {"prec-sqrt", "prec-sqrt", Value},
      {"dopt", "dopt", Value},
      {"Ofast-compile", "Ofc", Value},
      {"dlink-time-opt", "dlto"},
      {"lto", "lto"},
      {"gen-opt-lto", "gen-opt-lto"},
      {"generate-line-info", "lineinfo"},
      {"source-in-ptx", "src-in-ptx"},
      {"restrict", "restrict"},
      {"extra-device-vectorization", "extra-device-vectorization"},
      {"extensible-whole-program", "ewp"},
      {"keep-device-functions", "keep-device-functions"},
      {"jump-table-density", "jtd", Value},
      {"device-stack-protector", "device-stack-protector", Value},
      {"static-global-template-stub", "static-global-template-stub", Value},
      {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Value},
      {"no-compress", "no-compress"},
      {"compress-mode", "compress-mode", Value},
      {"cudadevrt", "cudadevrt", Value},
      {"resource-usage", "res-usage"},
      {"optimization-info", "opt-info", Value},

      // These are about nvcc's own work, and its own warnings.
      {"threads", "t", Value},
      {"split-compile", "split-compile", Value},
      {"split-compile-extended", "split-compile-extended", Value},
      {"frandom-seed", "frandom-seed", Value},
      {"objdir-as-tempdir", "objtemp"},
      {"allow-unsupported-compiler", "allow-unsupported-compiler"},
      {"use-local-env", "use-local-env"},
      {"dont-use-profile", "noprof"},
      {"target-directory", "target-dir", Value},
      {"Xcudafe", "Xcudafe", Value},
      {"Werror", "Werror", Value},
      {"Wreorder", "Wreorder"},
      {"Wdefault-stream-launch", "Wdefault-stream-launch"},
      {"Wmissing-launch-bounds", "Wmissing-launch-bounds"},
      {"Wext-lambda-captures-this", "Wext-lambda-captures-this"},
      {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets"},
      {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Nothing,
       pass(&R::code_options, "-Wno-deprecated-declarations")},
      {"diag-suppress", "diag-suppress", Value},
      {"diag-warn", "diag-warn", Value},
      {"diag-error", "diag-error", Value},
      {"display-error-number", "err-no"},
      {"no-display-error-number", "no-err-no"},
      {"brief-diagnostics", "brief-diag", Value},
      {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Value},
      {"no-host-device-initializer-list", "nohdinitlist"},
      {"no-host-device-move-forward", "nohdmoveforward"},
  };
}

}  // namespace

std::span<const Option> all_options() {
  static const std::vector<Option> options = make_options();
  return options;
}

}  // namespace lanewise::nvcc
