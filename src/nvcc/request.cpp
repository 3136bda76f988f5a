#include "nvcc/request.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <optional>

#include "lanewise/error.h"
#include "nvcc/options.h"
#include "nvcc/system.h"
#include "support/text.h"

namespace lanewise::nvcc {
namespace {

/// A comma does not split if it is escaped, or stands in quotes or parentheses.
Words split_list(const std::string& list) {
  Words items(1);
  bool is_quoted = false;
  int depth = 0;
  for (size_t at = 0; at < list.size(); ++at) {
    const char letter = list[at];
    if (letter == '\\' && list[at + 1] == ',') {
      items.back() += list[++at];
    } else if (letter == ',' && !is_quoted && depth == 0) {
      items.emplace_back();
    } else {
      is_quoted ^= letter == '"';
      if (!is_quoted) depth += (letter == '(') - (letter == ')');
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

/// Puts the words of each file of options in its place.
void expand_files(const Words& words, Words& expanded, int depth = 0) {
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string name = word.substr(0, word.find('='));
    Words files;
    if (name == "--options-file" || name == "-optf") {
      if (name == word && ++at == words.size()) throw Error(cat(name, " needs a value"));
      files = split_list(name == word ? words[at] : word.substr(name.size() + 1));
    } else if (word.starts_with('@')) {
      files = {word.substr(1)};
    } else {
      expanded.push_back(word);
    }
    for (const std::string& file : files) {
      if (depth == 16) throw Error(cat("the file of options ", file, " includes itself"));
      const std::string text = read_file(file);
      expand_files(split_words(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text), expanded, depth + 1);
    }
  }
}

struct Match {
  const Option* option;
  std::string name;
  std::optional<std::string> value = {};
};

std::optional<Match> match(const std::string& word) {
  const bool is_long = word.starts_with("--");
  const std::string name = word.substr(0, word.find('='));
  for (const Option& option : all_options()) {
    if (name.substr(is_long ? 2 : 1) != (is_long ? option.long_name : option.short_name)) continue;
    if (name == word) return Match{&option, name};
    if (option.takes != Option::Takes::Nothing) return Match{&option, name, word.substr(name.size() + 1)};
  }
  // An option of one letter may touch its value. After -m and -t, anything but a number is another option.
  if (word.size() < 3 || is_long || ((word[1] == 'm' || word[1] == 't') && std::isdigit(word[2]) == 0)) return {};
  for (const Option& option : all_options()) {
    if (option.takes != Option::Takes::Nothing && option.short_name == word.substr(1, 1))
      return Match{&option, word.substr(0, 2), word.substr(2)};
  }
  return {};
}

bool take_flag(Words& words, const std::string& name) {
  return std::erase(words, "-" + name) + std::erase(words, "--" + name) > 0;
}

}  // namespace

Words split_words(const std::string& text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

Architecture Request::architecture() const {
  if (architectures.empty()) return {kListedArchitectures[0]};
  return std::ranges::max(architectures, {}, [](const Architecture& each) {
    return each.number <= kTwinArchitecture ? each.number : -each.number;
  });
}

Request read_command_line(const Words& given) {
  Words words;
  expand_files(given, words);
  const bool forwards_all = take_flag(words, "forward-unknown-opts");
  const bool forwards_to_compiler = take_flag(words, "forward-unknown-to-host-compiler") || forwards_all;
  const bool forwards_to_linker = take_flag(words, "forward-unknown-to-host-linker");

  Request request;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word.empty()) continue;
    if (!word.starts_with('-')) {
      request.inputs.push_back({word, true});
      continue;
    }
    std::optional<Match> found = match(word);
    if (!found) {
      if (!forwards_to_compiler && !forwards_to_linker)
        throw Error(cat("unknown option '", word, "'\nhelp: -Xcompiler passes an option to the host's compiler"));
      if (forwards_to_compiler && !word.starts_with("-Wl,")) {
        request.host_options.push_back(word);
      } else {
        request.inputs.push_back({word, false});
      }
      continue;
    }
    const Option& option = *found->option;
    if (option.takes != Option::Takes::Nothing && !found->value) {
      if (++at == words.size()) throw Error(cat(found->name, " needs a value"));
      found->value = words[at];
    }
    if (!option.apply) continue;
    const std::string value = found->value.value_or("");
    try {
      for (const std::string& item : option.takes == Option::Takes::List ? split_list(value) : Words{value})
        option.apply(request, item);
    } catch (const Error& error) {
      throw Error(cat(found->name, ' ', error.what()));
    }
  }
  return request;
}

}  // namespace lanewise::nvcc
