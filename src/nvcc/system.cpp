#include "nvcc/system.h"

#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::nvcc {

int reporting_errors(const std::function<void()>& work) {
  try {
    work();
    return 0;
  } catch (const Failed& failed) {
    return failed.status;
  } catch (const CompileError& error) {
    llvm::errs() << error.what() << '\n';
  } catch (const std::exception& error) {
    llvm::errs() << "lanewise-nvcc: error: " << error.what() << '\n';
  }
  return 1;
}

std::string read_file(const std::string& path) {
  const auto contents = llvm::MemoryBuffer::getFile(path);
  if (!contents) throw Error(cat("cannot read ", path, ": ", contents.getError().message()));
  return (*contents)->getBuffer().str();
}

void write_file(const std::string& path, std::string_view contents) {
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  if (!error) {
    (file << contents).flush();
    error = file.error();
    file.clear_error();
  }
  if (error) throw Error(cat("cannot write ", path, ": ", error.message()));
}

std::string shown(const Words& command) {
  return join(command, " ", [](const std::string& word) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::sys::printArg(stream, word, false);
    return text;
  });
}

int status_of(const Words& command, const std::string& log) {
  const auto program = llvm::sys::findProgramByName(command[0]);
  if (!program) throw Error(cat("cannot find ", command[0], "; is it installed, and on the PATH?"));
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::vector<std::optional<llvm::StringRef>> streams;
  if (!log.empty()) streams = {std::nullopt, log, log};
  std::string reason;
  const int status = llvm::sys::ExecuteAndWait(*program, words, std::nullopt, streams, 0, 0, &reason);
  if (status < 0) throw Error(cat(command[0], " failed: ", reason));
  return status;
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::file(const std::string& name) {
  if (folder_.empty()) {
    std::string pattern = std::filesystem::temp_directory_path() / "lanewise-nvcc-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw Error(cat("cannot make ", pattern, ": ", std::strerror(errno)));
    folder_ = pattern;
  }
  std::string path = folder_ / cat(++count_, '-', name);
  llvm::sys::RemoveFileOnSignal(path);
  return path;
}

Child::Child(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || (id_ = fork()) < 0)
    throw Error(cat("cannot start a process: ", std::strerror(errno)));
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ends[0]);
    _exit(reporting_errors([&] { llvm::raw_fd_ostream(ends[1], true) << work(); }));
  }
  close(ends[1]);
  pipe_ = ends[0];
}

Child::~Child() {
  close(pipe_);
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::string Child::path() const { return cat("/proc/self/fd/", pipe_); }

void Child::finish() {
  read_file(path());
  int status = 0;
  if (waitpid(std::exchange(id_, 0), &status, 0) < 0) throw Error(cat("lost a process: ", std::strerror(errno)));
  if (WIFSIGNALED(status))
    throw Error(cat("compiling the device code ended with a signal: ", strsignal(WTERMSIG(status))));
  if (WEXITSTATUS(status) != 0) throw Failed();
}

}  // namespace lanewise::nvcc
