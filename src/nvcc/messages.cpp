#include "nvcc/messages.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/TextDiagnostic.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

#include <vector>

#include "nvcc/mistakes.h"
#include "support/text.h"

namespace lanewise::nvcc {
namespace {

using clang::DiagnosticsEngine;
using clang::FullSourceLoc;
using clang::StoredDiagnostic;

bool is_in_library(const FullSourceLoc& place) { return place.isValid() && place.getFileLoc().isInSystemHeader(); }

/// Of the overloads that Clang has tried, only the user's own function for the other side is of interest.
bool adds_to_explanation(const StoredDiagnostic& note) {
  const llvm::StringRef message = note.getMessage();
  return !is_in_library(note.getLocation()) && (!message.starts_with("candidate") || message.contains("call to __"));
}

std::string line_at(const FullSourceLoc& place) {
  const FullSourceLoc written = place.getFileLoc();
  const llvm::StringRef rest =
      written.getBufferData().substr(written.getFileOffset() - (written.getColumnNumber() - 1));
  return rest.take_until([](char c) { return c == '\n'; }).str();
}

class Printer final : public clang::TextDiagnosticPrinter {
 public:
  Printer(llvm::raw_ostream& out, clang::DiagnosticOptions& options)
      : TextDiagnosticPrinter(out, &options), out_(out), options_(options) {}

  void BeginSourceFile(const clang::LangOptions& language, const clang::Preprocessor* preprocessor) override {
    TextDiagnosticPrinter::BeginSourceFile(language, preprocessor);
    text_.emplace(out_, language, &options_, preprocessor);
  }

  void EndSourceFile() override {
    finish();
    text_.reset();
    TextDiagnosticPrinter::EndSourceFile();
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const clang::Diagnostic& said) override {
    if (level != DiagnosticsEngine::Note) finish();
    if (!text_ || (held_.empty() && said.getLocation().isInvalid()))
      return TextDiagnosticPrinter::HandleDiagnostic(level, said);
    DiagnosticConsumer::HandleDiagnostic(level, said);  // NOLINT(bugprone-parent-virtual-call): it only counts
    held_.emplace_back(level, said);
  }

  void finish() override {
    if (held_.empty()) return;
    const std::vector<StoredDiagnostic> held = std::exchange(held_, {});
    const StoredDiagnostic& first = held.front();
    const auto notes = llvm::drop_begin(held);
    Complaint complaint = {.message = first.getMessage().str(), .line = line_at(first.getLocation())};
    for (const StoredDiagnostic& note : notes)
      complaint.notes += cat(note.getMessage().str(), is_in_library(note.getLocation()) ? ", in a library\n" : "\n");

    const std::optional<Explanation> explanation = explain(complaint);
    // One mistake often makes several errors in its line.
    if (explanation && !is_first_in_its_line(first, explanation->help)) return;
    const std::string option = clang::DiagnosticIDs::getWarningOptionForDiag(first.getID()).str();
    print(first,
          explanation ? explanation->message : cat(complaint.message, option.empty() ? "" : cat(" [-W", option, ']')));
    for (const StoredDiagnostic& note : notes) {
      if (!explanation || adds_to_explanation(note)) print(note, note.getMessage());
    }
    if (explanation) out_ << "help: " << explanation->help << '\n';
    out_.flush();
  }

 private:
  bool is_first_in_its_line(const StoredDiagnostic& said, const std::string& help) {
    const FullSourceLoc place = said.getLocation().getFileLoc();
    const std::string key = cat(place.getFileID().getHashValue(), ':', place.getLineNumber(), help);
    return std::exchange(last_explained_, key) != key;
  }

  /// How a library's macro expands, as `__global__` does, is nothing to its user.
  void print(const StoredDiagnostic& said, llvm::StringRef message) {
    FullSourceLoc place = said.getLocation();
    if (place.isMacroID() && place.getManager().isInSystemMacro(place)) place = place.getFileLoc();
    if (text_) text_->emitDiagnostic(place, said.getLevel(), message, said.getRanges(), said.getFixIts());
  }

  llvm::raw_ostream& out_;
  clang::DiagnosticOptions& options_;
  std::optional<clang::TextDiagnostic> text_;
  /// A message, and its notes so far.
  std::vector<StoredDiagnostic> held_;
  std::string last_explained_;
};

}  // namespace

std::unique_ptr<clang::DiagnosticConsumer> make_printer(llvm::raw_ostream& out, clang::DiagnosticOptions& options) {
  return std::make_unique<Printer>(out, options);
}

}  // namespace lanewise::nvcc
