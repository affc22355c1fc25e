#include "judge/rules/parts.hpp"

#include <algorithm>
#include <vector>

#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::string_view parts_csv =
#include "parts.inc"
    ;

struct PartRow {
  Pattern pattern;
  std::vector<std::string> fields;
};

/// `key` is the row's kind, and for a trait its name too.
std::vector<PartRow> part_rows(const std::string& key) {
  std::vector<PartRow> rows;
  for (const auto& line : split(parts_csv, '\n')) {
    if (!line.starts_with(key + ",")) continue;
    const auto fields = csv_fields(line.substr(key.size() + 1));
    const std::string whole_model =
        R"(\A(?:(?:\d+th gen|amd|intel|nvidia|tesla|instinct) )*(?:)" + fields.at(0) + R"()(?![a-z0-9]))";
    rows.push_back({Pattern(whole_model), {fields.begin() + 1, fields.end()}});
  }
  return rows;
}

/// Null for a part that is not listed.
const PartRow* part_row_for(const std::vector<PartRow>& rows, const PartName& name) {
  const auto row = std::ranges::find_if(rows, [&](const PartRow& one) { return one.pattern.occurs_in(name.text); });
  return row != rows.end() ? &*row : nullptr;
}

std::optional<double> rating_in(const PartRow* row, std::size_t column, double scale) {
  const auto number = row != nullptr ? leading_integer(row->fields.at(column)) : std::nullopt;
  return number ? std::optional(static_cast<double>(*number) * scale) : std::nullopt;
}

}  // namespace

PartName::PartName(std::string_view name) {
  static const Pattern filler(R"(\((r|tm)\)|\b(cpu|processor)\b)");
  text = join(split(filler.replace(lower_case(name), " "), ' '), " ");
}

bool has_trait(const PartName& name, Trait trait) {
  static const auto rows = [] {
    std::vector<std::vector<PartRow>> by_trait;
    for (const std::string each : {"instinct", "nvidia-hbm", "nvidia", "radeon", "mig", "virtual-gpu", "low-power",
                                   "boosts-until-hot", "cpu-boosts-until-hot", "cut-matrix-units", "mining-card",
                                   "desktop", "sixteen-lanes", "intel", "chiplets", "cloud"})
      by_trait.push_back(part_rows("trait, " + each));
    return by_trait;
  }();
  return part_row_for(rows.at(static_cast<std::size_t>(trait)), name) != nullptr;
}

CpuPart cpu_part(const PartName& id, const PartName& name) {
  static const auto ids = part_rows("cpu-id");
  static const auto names = part_rows("cpu");
  const auto channels = rating_in(part_row_for(ids, id), 0, 1);
  const PartRow* row = part_row_for(names, name);
  return {.channels = channels ? channels : rating_in(row, 0, 1), .memory_speed = rating_in(row, 1, 1e6)};
}

GpuPart gpu_part(const PartName& name) {
  static const auto rows = part_rows("gpu");
  const PartRow* row = part_row_for(rows, name);
  return {.memory_peak = rating_in(row, 0, 1e9),
          .nvlinks = rating_in(row, 1, 1),
          .nvlink_rate = rating_in(row, 2, 1e9)};
}

}  // namespace hwlimits
