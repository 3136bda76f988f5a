#include "nvcc/clang.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/Options.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Host.h>

#include <filesystem>
#include <map>

#include "lanewise/error.h"
#include "nvcc/dialect.h"
#include "nvcc/messages.h"
#include "nvcc/spelling.h"
#include "nvcc/system.h"
#include "support/text.h"

/// Debian's Clang expects to be linked with this optimiser, which only runs on request.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}

namespace lanewise::nvcc {
namespace {

using Files = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

std::vector<const char*> pointers_to(const Words& words) {
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  return pointers;
}

/// For mistakes on the command line.
clang::DiagnosticsEngine& early_diagnostics() {
  static const auto engine = [] {
    auto* options = new clang::DiagnosticOptions;
    auto* printer = new clang::TextDiagnosticPrinter(llvm::errs(), options);
    printer->setPrefix("lanewise-nvcc");
    auto made = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(new clang::DiagnosticIDs, options, printer);
    made->setIgnoreAllWarnings(true);
    return made;
  }();
  return *engine;
}

/// Whether a link in one of the system's folders leads to this header in a real CUDA toolkit.
bool is_linked_from_a_toolkit(const std::string& path) {
  namespace fs = std::filesystem;
  if (!path.starts_with("/usr/local/include/") && !path.starts_with("/usr/include/")) return false;
  std::error_code unknown;
  const fs::path real = fs::canonical(path, unknown);
  if (real == path) return false;
  for (fs::path folder = real.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "crt/host_config.h", unknown)) return !path.starts_with(folder.string());
  }
  return false;
}

/// Gives each source in Clang's spelling.
class RespelledFiles : public llvm::vfs::ProxyFileSystem {
 public:
  RespelledFiles(const Files& files, bool is_relocatable) : ProxyFileSystem(files), is_relocatable_(is_relocatable) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    if (const auto status = file ? (*file)->status() : file.getError(); !status || !status->isRegularFile())
      return file;
    if (is_linked_from_a_toolkit(path.str())) return std::make_error_code(std::errc::no_such_file_or_directory);
    return std::make_unique<Source>(std::move(*file), is_relocatable_);
  }

 private:
  struct Source : llvm::vfs::File {
    Source(std::unique_ptr<File> file, bool is_relocatable) : file(std::move(file)), is_relocatable(is_relocatable) {}

    llvm::ErrorOr<llvm::vfs::Status> status() override { return file->status(); }
    std::error_code close() override { return file->close(); }
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t bytes,
                                                                 bool /*unused*/, bool is_volatile) override {
      auto buffer = file->getBuffer(name, bytes, true, is_volatile);
      const auto text = buffer ? respelled((*buffer)->getBuffer(), is_relocatable) : std::nullopt;
      return text ? llvm::MemoryBuffer::getMemBufferCopy(*text, name) : std::move(buffer);
    }

    std::unique_ptr<File> file;
    bool is_relocatable;
  };

  bool is_relocatable_;
};

std::unique_ptr<clang::CompilerInstance> make_compiler(const Words& arguments, const Files& files,
                                                       llvm::raw_ostream& messages) {
  auto compiler = std::make_unique<clang::CompilerInstance>();
  if (!clang::CompilerInvocation::CreateFromArgs(compiler->getInvocation(), pointers_to(arguments),
                                                 early_diagnostics()))
    throw Failed();
  messages.enable_colors(compiler->getDiagnosticOpts().ShowColors);
  compiler->createDiagnostics(make_printer(messages, compiler->getDiagnosticOpts()).release());
  tolerate_nvccs_dialect(compiler->getDiagnostics());
  compiler->setVerboseOutputStream(llvm::nulls());
  compiler->createFileManager(
      llvm::makeIntrusiveRefCnt<RespelledFiles>(files, compiler->getLangOpts().GPURelocatableDeviceCode != 0));
  return compiler;
}

/// A relocatable object's symbols hold a hash of its module's name.
class EmitNamedObject : public clang::EmitObjAction {
 public:
  explicit EmitNamedObject(std::string suffix) : suffix_(std::move(suffix)) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    return EmitObjAction::CreateASTConsumer(compiler, file.str() + suffix_);
  }

  std::string suffix_;
};

std::unique_ptr<clang::FrontendAction> action_for(const clang::CompilerInstance& compiler,
                                                  const std::string& unit_name) {
  switch (compiler.getFrontendOpts().ProgramAction) {
    case clang::frontend::EmitObj: return std::make_unique<EmitNamedObject>(unit_name);
    case clang::frontend::PrintPreprocessedInput: return std::make_unique<clang::PrintPreprocessedAction>();
    case clang::frontend::RunPreprocessorOnly: return std::make_unique<clang::PreprocessOnlyAction>();
    case clang::frontend::ParseSyntaxOnly: return std::make_unique<clang::SyntaxOnlyAction>();
    default: throw Error("an option for the host's compiler asks for an output that is not an object");
  }
}

/// Notes each file that is opened.
class RecordedFiles : public llvm::vfs::ProxyFileSystem {
 public:
  RecordedFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    if (const auto status = file ? (*file)->status() : file.getError(); status && status->isRegularFile()) {
      const auto [first, is_new] = first_paths_.emplace(status->getUniqueID(), path.str());
      files.push_back({path.str(), is_new ? read_file(path.str()) : "", is_new ? "" : first->second});
    }
    return file;
  }

  std::vector<Snapshot::File> files;

 private:
  std::map<llvm::sys::fs::UniqueID, std::string> first_paths_;
};

/// A `long double` is computed as a double, but a structure that has one must have the host's layout.
struct LongDoubles : clang::TargetInfo {
  static void widen(clang::TargetInfo& device, const clang::TargetInfo& host) {
    device.LongDoubleWidth = host.getLongDoubleWidth();
    device.LongDoubleAlign = host.getLongDoubleAlign();
    // Without this, which has no setter, Clang refuses every float of that width.
    device.*& LongDoubles::HasFloat128 = true;
  }
};

clang::ASTContext* parse_from(const Words& arguments, const Files& files) {
  // The action is never ended, since that would take the tree apart.
  clang::CompilerInstance& compiler = *make_compiler(arguments, files, llvm::errs()).release();
  auto* action = new clang::SyntaxOnlyAction;
  if (!compiler.createTarget()) throw Failed();
  LongDoubles::widen(compiler.getTarget(), *compiler.getAuxTarget());
  if (!action->BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs[0])) throw Failed();
  if (llvm::Error error = action->Execute()) throw Error(llvm::toString(std::move(error)));
  compiler.getDiagnosticClient().finish();
  if (compiler.getDiagnosticClient().getNumErrors() > 0) throw Failed();
  compiler.getPreprocessor().EndSourceFile();  // It writes the list of dependencies.
  return &compiler.getASTContext();
}

}  // namespace

bool clang_knows(const std::string& option) {
  namespace options = clang::driver::options;
  const std::vector<const char*> words = {option.c_str(), "value"};
  unsigned missing_at = 0, missing = 0;
  const llvm::opt::InputArgList parsed = clang::driver::getDriverOptTable().ParseArgs(
      words, missing_at, missing, llvm::opt::Visibility(options::ClangOption));
  const llvm::opt::Option& first = (*parsed.begin())->getOption();
  return !first.matches(options::OPT_UNKNOWN) && !first.hasFlag(options::Unsupported);
}

Words compiler_arguments(const Words& command) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  std::vector<const char*> words = pointers_to(command);
  words.insert(words.begin(), "clang");
  clang::driver::Driver driver("clang", llvm::sys::getDefaultTargetTriple(), early_diagnostics());
  const std::unique_ptr<clang::driver::Compilation> work(driver.BuildCompilation(words));
  if (!work || early_diagnostics().hasErrorOccurred()) throw Failed();
  if (work->getJobs().size() != 1) throw Error("an option for the host's compiler asks for more steps than one");
  const llvm::opt::ArgStringList& arguments = work->getJobs().begin()->getArguments();
  return {arguments.begin() + 1, arguments.end()};
}

Outcome run_clang(const Words& arguments, const std::string& unit_name) {
  Outcome outcome;
  llvm::raw_string_ostream messages(outcome.messages);
  const auto compiler = make_compiler(arguments, llvm::vfs::getRealFileSystem(), messages);
  outcome.succeeded = compiler->ExecuteAction(*action_for(*compiler, unit_name).release());
  return outcome;
}

clang::ASTContext* parse_device_code(const Words& arguments) {
  return parse_from(arguments, llvm::vfs::getRealFileSystem());
}

clang::ASTContext* parse_device_code(const Snapshot& snapshot) {
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->setCurrentWorkingDirectory(snapshot.folder);
  files->addFile(snapshot.folder, 0, llvm::MemoryBuffer::getMemBuffer(""), {}, {},
                 llvm::sys::fs::file_type::directory_file);
  for (const auto& [path, contents, same_as] : snapshot.files) {
    if (same_as.empty()) {
      files->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(contents, path));
    } else {
      files->addHardLink(path, same_as);
    }
  }
  return parse_from(snapshot.arguments, files);
}

Snapshot take_snapshot(const Words& arguments) {
  const auto recorded = llvm::makeIntrusiveRefCnt<RecordedFiles>();
  parse_from(arguments, recorded);
  return {arguments, std::filesystem::current_path(), std::move(recorded->files)};
}

}  // namespace lanewise::nvcc
