// Tables as spreadsheets save them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace hwlimits {

struct CsvRow {
  /// From 1.
  std::size_t line = 0;
  std::vector<std::string> cells;

  /// Empty past the row's end.
  std::string cell(std::optional<std::size_t> column) const {
    return column && *column < cells.size() ? cells[*column] : "";
  }
};

struct CsvTable {
  CsvRow header;
  /// Without the empty ones.
  std::vector<CsvRow> rows;
  char delimiter = ',';
};

/// The header is the first line that `is_header` accepts, split at commas, semicolons or tabs. Throws BadInput that
/// starts with the line's number.
std::optional<CsvTable> read_csv(std::string_view text, const std::function<bool(const CsvRow&)>& is_header);

/// `spellings` are in lower case, with bars between them.
std::optional<std::size_t> column_of(const CsvRow& header, const char* spellings);

/// Errors within start with the row's line.
template <class Work>
auto at_row(const CsvRow& row, Work work) {
  try {
    return work();
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", row.line, error.what());
  }
}

/// Reads a table's numbers, whose marks for decimals and thousands are told from all of them together.
class NumberStyle {
 public:
  NumberStyle(const std::vector<std::string>& numbers, char delimiter);
  /// With a decimal point and no grouping; any unit stays. Throws BadInput where the text could mean two things.
  std::string plain(const std::string& number) const;

 private:
  std::optional<char> decimal_mark_;
};

}  // namespace hwlimits
