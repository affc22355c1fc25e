// Where a command's words go.
#pragma once

#include <cstdio>

#include "machine/files.hpp"
#include "render/outputs.hpp"

namespace hwlimits {

Style style_of(std::FILE* stream, std::size_t widest = Style().width);

/// This is standard output, or standard error where a file takes that, as with `-o /dev/stdout`.
class Screen {
 public:
  /// `outputs` are the files that the user has named.
  Screen(std::initializer_list<std::optional<Path>> outputs = {});

  void print(const std::string& text) const;
  void print(const Document& document) const { print(as_text(document, style())); }
  void print_json(const Json& json) const { print(dump(json, 1) + "\n"); }
  /// This is for the text that also goes to the output, as with --json. Nobody needs it twice.
  void print_copy(const std::string& text) const;
  void print_summary(const Result& result, const Health& health, const Vocabulary& vocabulary) const {
    print(summary_document(result, health, vocabulary, style().width));
  }
  Style style() const { return is_moved_ ? Style{} : style_of(stdout); }

 private:
  bool is_moved_ = false;
};

}  // namespace hwlimits
