// The readers of JSON, and the search for it among a log's other lines.
#pragma once

#include <functional>

#include "importers/reading.hpp"
#include "result/json.hpp"

namespace hwlimits {

/// One document, with the lines that hold it.
struct JsonDocument {
  const Json& root;
  Log lines;

  /// A missing key, a wrong type or BadInput within costs that part of the document.
  void read_part(const char* part, LogContents& contents, const std::function<void()>& work) const;
};

class JsonScanner {
 public:
  JsonScanner(const Log& log, LogContents& contents) : log_(log), contents_(contents) {}

  /// Reads the known tools' documents that start on line `at`, and returns the first line after them. It calls
  /// `before` first, where there is one.
  std::optional<std::size_t> read_from(std::size_t at, const std::function<void()>& before);

 private:
  void read(const std::string& text, const Log& lines);

  const Log& log_;
  LogContents& contents_;
  /// Up to here, the lines are inside JSON that is no known tool's.
  std::size_t unknown_until_ = 0;
  /// The report before, and where its readings lie.
  Json last_fio_;
  std::size_t last_fio_begin_ = 0;
  std::size_t last_fio_end_ = 0;
};

bool has_known_json_key(std::string_view text);

/// Throws BadInput unless it is a finite number, not below zero.
double number_at(const Json& json, const char* key);

using JsonReader = void(const JsonDocument& document, LogContents& contents);
JsonReader read_fio, read_nvbandwidth_json, read_google_benchmark, read_clpeak_json, read_nccl_json;

/// Refuses the whole file where nccl-tests found any.
void refuse_wrong_nccl_values(const JsonDocument& document);

/// With --status-interval, fio prints reports that each count from the run's start.
bool is_later_fio_report(const Json& earlier, const Json& later);

}  // namespace hwlimits
