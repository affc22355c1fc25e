// Another tool's output, as lines.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace hwlimits {

/// A part of a log that cannot be read. The other parts still can.
struct Damage : BadInput {
  Damage(const std::string& message, const char* fix, bool is_cut)
      : BadInput("{}", message), fix(fix), is_cut(is_cut) {}

  /// For a log in which nothing else can be read.
  const char* fix;
  bool is_cut;
};

/// A stretch of a log's lines. There are no empty ones, one space parts the words, and colour codes and what a
/// launcher puts in front are gone.
class Log {
 public:
  Log(const std::string& text, std::string source);

  Log slice(std::size_t from, std::size_t to) const;
  /// Up to `count` of the lines before this stretch.
  Log preamble(std::size_t count) const;

  std::size_t size() const { return end_ - first_; }
  /// Empty past the end.
  std::string_view line(std::size_t index) const;
  bool has(std::size_t index, std::string_view part) const {
    return line(index).find(part) != std::string_view::npos;
  }
  /// What follows `key` on the line, trimmed; empty where it is absent.
  std::string after(std::size_t index, std::string_view key) const;
  std::vector<std::string> words(std::size_t index) const;
  /// The first line, from `from` on, that holds `part`.
  std::optional<std::size_t> find(std::string_view part, std::size_t from = 0) const;
  /// Whether no line of the whole file follows this one.
  bool ends_file(std::size_t index) const;
  /// Whether the file stops on this line, without a line end.
  bool stops_within(std::size_t index) const;

  /// Such as "osu.txt:12".
  std::string origin(std::size_t index) const;
  /// Throws Damage unless the whole word is a finite number, not below zero.
  double number(std::size_t index, std::string_view word) const;
  /// The same for a number that its tool prints with at least so many decimals.
  double decimal(std::size_t index, std::string_view word, std::size_t decimals) const;

  /// Gives such as `; the log says "Segmentation fault"`, for that line or else one near it. It is empty where none
  /// reads like an error.
  std::string quoted_error(std::size_t index) const;

  /// Refuses the whole file.
  [[noreturn]] void fail(std::size_t index, const std::string& message) const;
  /// Throws Damage. A last line that is not whole counts as cut off.
  [[noreturn]] void garbled(std::size_t index, const std::string& what) const;
  /// These two quote an error message that lies near.
  [[noreturn]] void cut_off(std::size_t index, const std::string& what) const;
  /// For a test that its tool reports as failed.
  [[noreturn]] void failed_test(std::size_t index, const std::string& what) const;

 private:
  struct File;

  std::shared_ptr<const File> file_;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
};

/// Nothing unless the whole word is a finite number, not below zero.
std::optional<double> number_of(std::string_view word);
/// The number that the text starts with, whatever follows it.
std::optional<double> first_number(std::string_view text);
bool is_integer(std::string_view word);
std::size_t decimals_of(std::string_view word);
/// One unit of a printed number's last digit.
double precision_of(std::string_view word);
/// Whether the text holds one of the parts, which have bars between them.
bool mentions(std::string_view text, std::string_view parts);

}  // namespace hwlimits
