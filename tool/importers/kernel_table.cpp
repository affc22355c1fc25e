#include <array>
#include <cmath>
#include <numeric>

#include "importers/csv.hpp"
#include "importers/kernel_table.hpp"
#include "importers/nsight_compute.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

constexpr std::size_t max_kernels = 10'000;

constexpr const char* name_column = "name|kernel|kernel name";
constexpr std::array number_columns{"flops|flop", "bytes|byte", "seconds|time (s)|secs"};

/// A spreadsheet's last row may be the sum of the others.
bool ends_with_total(const std::vector<UserKernel>& kernels) {
  if (kernels.size() < 2 ||
      !contains(split("total totals sum", ' '), replaced(lower_case(kernels.back().name), ":", "")))
    return false;
  const double all = std::accumulate(kernels.begin(), kernels.end(), 0.0,
                                     [](double sum, const UserKernel& kernel) { return sum + kernel.seconds; });
  return std::abs(all / 2 - kernels.back().seconds) <= 0.01 * all;
}

double threads_in(const std::string& cell) {
  if (cell.empty() || lower_case(cell) == "all") return 0;
  const double threads = is_digit(cell.front()) ? parse_quantity(cell, unit::number) : 0;
  if (threads < 1 || threads > 1e6 || threads != std::floor(threads))
    throw BadInput(R"(threads is "{}"; give a whole number, or leave it empty for all)", cell);
  return threads;
}

std::vector<UserKernel> read_table(const CsvTable& table) {
  std::array<std::size_t, 3> columns{};
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto column = column_of(table.header, number_columns[i]);
    if (!column)
      throw BadInput(R"({}: there is no column "{}"; the header needs name, flops, bytes and seconds)",
                     table.header.line, split(number_columns[i], '|').front());
    columns[i] = *column;
    for (const auto& row : table.rows) numbers.push_back(row.cell(column));
  }
  const NumberStyle style(numbers, table.delimiter);
  std::vector<UserKernel> kernels;
  for (const auto& row : table.rows) {
    if (row.cells == table.header.cells || (row.cells.size() == 1 && row.cells[0].starts_with('#'))) continue;
    at_row(row, [&] {
      for (std::size_t i = table.header.cells.size(); i < row.cells.size(); ++i) {
        if (!row.cells[i].empty())
          throw BadInput(
              "the row has more cells than the header; put quotes around a name or a number that holds a '{}'",
              table.delimiter);
      }
      const auto number = [&](std::size_t which, const char* base_unit, const char* bare_unit) {
        const std::string text = style.plain(row.cell(columns[which]));
        if (text.empty()) throw BadInput("{} is empty; give a number", table.header.cells[columns[which]]);
        return parse_quantity(text + (is_digit(text.back()) || text.back() == '.' ? bare_unit : ""), base_unit);
      };
      const auto text = [&](const char* name) {
        std::string cell = row.cell(column_of(table.header, name));
        require_utf8(cell);
        return cell;
      };
      kernels.push_back({text(name_column), number(0, unit::operations, ""), number(1, unit::bytes, ""),
                         number(2, unit::seconds, " s"), text("machine"), text("device"), text("precision"), "",
                         std::to_string(row.line)});
      kernels.back().threads = threads_in(text("threads"));
      if (kernels.back().name.empty()) throw BadInput("the name is empty");
    });
  }
  if (ends_with_total(kernels)) kernels.pop_back();
  return kernels;
}

}  // namespace

std::vector<UserKernel> parse_kernels(const std::string& text, const std::string& source,
                                      const std::function<void(const std::string&)>& warn) {
  try {
    const auto is_profile = [](const CsvRow& row) {
      return column_of(row, "id") && column_of(row, "kernel name") && !column_of(row, number_columns[0]);
    };
    const auto table = read_csv(with_plain_spaces(text), [&](const CsvRow& row) {
      return is_profile(row) ||
             (column_of(row, name_column) && std::any_of(number_columns.begin(), number_columns.end(),
                                                         [&](const char* name) { return column_of(row, name); }));
    });
    if (!table)
      throw BadInput(
          "1: there is no header; the table needs the columns name, flops, bytes and seconds, or to be Nsight "
          "Compute's --csv output");
    std::vector<std::string> warnings;
    auto kernels = is_profile(table->header) ? read_nsight_compute(*table, warnings) : read_table(*table);
    if (kernels.empty()) throw BadInput("{}: there is no kernel under the header", table->header.line);
    if (kernels.size() > max_kernels)
      throw BadInput("{}: more than the limit of {} kernels", kernels[max_kernels].origin, max_kernels);
    for (auto& kernel : kernels) {
      if (kernel.seconds < 1e-12 || kernel.flops + kernel.bytes == 0 ||
          std::max({kernel.flops, kernel.bytes, kernel.seconds}) > 1e30)
        throw BadInput("{}: {} needs a time above zero and some FLOP or bytes, each under 1e30", kernel.origin,
                       shortened(kernel.name, 40));
      kernel.origin = source + ":" + kernel.origin;
    }
    for (const auto& warning : warnings) {
      if (warn) warn(fmt::format("{}:{}", source, warning));
    }
    return kernels;
  } catch (const BadInput& error) {
    throw BadInput("{}:{}", source, error.what());
  }
}

}  // namespace hwlimits
