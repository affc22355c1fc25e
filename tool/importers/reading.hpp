// What the readers of other tools' logs share.
#pragma once

#include "judge/vocabulary.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// A log's lines, without colour codes and without the rank that a launcher puts in front.
class Log {
 public:
  Log(const std::string& text, std::string source);

  const std::string& text() const { return text_; }
  std::size_t size() const { return lines_.size(); }
  /// Trimmed; empty past the end.
  std::string_view line(std::size_t index) const {
    return index < lines_.size() ? lines_[index] : std::string_view();
  }
  bool has(std::size_t index, std::string_view part) const {
    return line(index).find(part) != std::string_view::npos;
  }
  /// What follows `key` on the line, trimmed; empty where it is absent.
  std::string after(std::size_t index, std::string_view key) const;
  std::vector<std::string> words(std::size_t index) const;

  /// Throws BadInput unless the whole word is a finite number, not below zero.
  double number(std::size_t index, std::string_view word) const;
  [[noreturn]] void fail(std::size_t index, const std::string& message) const;
  [[noreturn]] void garbled(std::size_t index, const std::string& what) const;
  [[noreturn]] void cut_off(std::size_t index, const std::string& what) const;

  const std::string source;

 private:
  std::string text_;
  std::vector<std::string_view> lines_;
};

/// One figure of one run.
struct Reading {
  /// Its id is the one under the tool's own name.
  Metric metric;
  /// Ours, where it is the same quantity.
  std::string same_as{};
  std::optional<Curve> curve{};
  /// Of several runs, those of the highest rank give the figure: the most threads, or the largest size.
  double rank = 0;
};

/// What the readers found.
struct LogContents {
  const Vocabulary& vocabulary;
  std::vector<Reading> readings{};
  /// Those that belong to no one figure.
  std::vector<Curve> curves{};
  std::vector<Fact> facts{};
  std::vector<Unmeasured> unmeasured{};
  std::vector<BenchmarkRun> benchmarks{};

  /// The reference holds until the next call.
  Reading& add(const std::string& tool, const std::string& name, const char* base_unit, double value,
               const char* statistic, const std::string& on = host);
  void add_gpu(const std::string& place, const std::string& name);
};

/// Lower case, with one underscore for each run of other characters.
std::string slug(std::string_view name);
std::optional<double> number_of(std::string_view word);
/// Sizes against seconds or bytes a second.
Curve size_curve(const char* base_unit, const std::vector<std::pair<double, double>>& points);

std::string gpu_at(std::size_t index);
/// "Device 0: NVIDIA A100 (00000000:34:00)". Returns its place.
std::optional<std::string> read_device(const Log& log, std::size_t at, LogContents& contents);

/// Each looks at line `at`. Where its tool's output starts there it reads that run, and returns the next line to
/// look at.
using TextReader = std::optional<std::size_t>(const Log& log, std::size_t at, LogContents& contents);
TextReader read_osu, read_imb, read_stream, read_babelstream, read_bandwidth_test, read_nvbandwidth_text, read_json;

}  // namespace hwlimits
