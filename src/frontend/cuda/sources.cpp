#include "frontend/cuda/sources.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace lanewise::frontend::cuda {
namespace {

/// The lines from `first` to `last`, numbered as line directives say.
void add_lines(const clang::SourceManager& files, clang::SourceLocation first, clang::SourceLocation last,
               ir::Source& source) {
  const auto [file, begin] = files.getDecomposedLoc(first);
  const llvm::StringRef text = files.getBufferData(file);
  const size_t end = files.getFileID(last) == file ? files.getFileOffset(last) : begin;
  for (size_t start = text.rfind('\n', begin) + 1; start <= end;) {
    const llvm::StringRef line = text.slice(start, text.find('\n', start));
    const clang::PresumedLoc place = files.getPresumedLoc(files.getComposedLoc(file, start));
    start += line.size() + 1;
    const int64_t index = int64_t{place.getLine()} - source.first_line;
    if (place.getFilename() != source.path || index < 0 || index > std::ssize(source.lines) + 1000) continue;
    if (index >= std::ssize(source.lines)) source.lines.resize(index + 1);
    source.lines[index] = line.rtrim('\r');
  }
}

}  // namespace

std::string full_name(const clang::NamedDecl& declaration) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&declaration);
  if (method != nullptr && clang::isLambdaCallOperator(method)) return "a lambda";
  clang::PrintingPolicy policy = declaration.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  std::string name;
  llvm::raw_string_ostream out(name);
  declaration.getNameForDiagnostic(out, policy, true);
  return name;
}

std::string_view library_of(const clang::Decl& declaration) {
  llvm::StringRef outermost;
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope)) outermost = space->getName();
  }
  if (outermost != "cub" && outermost != "thrust") return {};
  if (!declaration.getASTContext().getSourceManager().isInSystemHeader(declaration.getLocation())) return {};
  return outermost == "cub" ? "cub::" : "thrust::";
}

ir::Span Sources::span_of(const clang::NamedDecl& owner, clang::SourceRange range) {
  const clang::ASTContext& context = owner.getASTContext();
  const clang::SourceManager& files = context.getSourceManager();
  if (range.isInvalid()) return {};
  const clang::SourceLocation begin = files.getFileLoc(range.getBegin());
  if (files.isInSystemHeader(begin) && !owner.hasAttr<clang::CUDAGlobalAttr>()) return {};
  const clang::SourceLocation end = files.isMacroArgExpansion(range.getEnd())
                                        ? files.getFileLoc(range.getEnd())
                                        : files.getExpansionRange(range.getEnd()).getEnd();
  const clang::PresumedLoc first = files.getPresumedLoc(begin);
  clang::PresumedLoc last = files.getPresumedLoc(
      end.getLocWithOffset(static_cast<int>(clang::Lexer::MeasureTokenLength(end, files, context.getLangOpts()))));
  if (first.isInvalid()) return {};
  if (last.isInvalid() || last.getFileID() != first.getFileID() || end < begin) last = first;

  const clang::CharSourceRange own = files.getExpansionRange(owner.getSourceRange());
  const clang::PresumedLoc top = files.getPresumedLoc(own.getBegin());
  const bool is_inside = top.isValid() && llvm::StringRef(top.getFilename()) == first.getFilename() &&
                         own.getBegin() <= begin && begin <= own.getEnd() && top.getLine() <= first.getLine();
  const auto [entry, is_new] =
      numbers_.try_emplace({&owner, is_inside ? "" : first.getFilename(), is_inside ? 0 : first.getLine()},
                           static_cast<uint32_t>(sources_.size()));
  if (is_new) {
    sources_.push_back(
        {first.getFilename(), full_name(owner), static_cast<int>((is_inside ? top : first).getLine()), {}});
    add_lines(files, is_inside ? own.getBegin() : begin, is_inside ? own.getEnd() : begin, sources_.back());
  }
  return {entry->second, first.getLine(), first.getColumn() - 1, last.getLine(), last.getColumn() - 1};
}

}  // namespace lanewise::frontend::cuda
