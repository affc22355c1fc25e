#include "machine/cpu_design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "machine/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::string_view designs_csv =
#include "designs.inc"
    ;

/// In decimal, or in hex after 0x. 0 for an empty text.
int number_at_start(const std::string& text) { return static_cast<int>(std::strtol(text.c_str(), nullptr, 0)); }

/// Such as "0x00-0x0f 0x21".
bool lists_model(const std::string& models, int model) {
  return std::ranges::any_of(split(models, ' '), [&](const std::string& range) {
    const auto ends = split(range, '-');
    return number_at_start(ends.front()) <= model && model <= number_at_start(ends.back());
  });
}

}  // namespace

CpuId CpuId::of(const Cpu& cpu) {
  const auto field = [&](const char* key) { return cpu_field(key, cpu.id); };
  if (const std::string implementer = field("CPU implementer"); !implementer.empty())
    return {implementer, 0, number_at_start(field("CPU part"))};
  return {field("vendor_id"), number_at_start(field("cpu family")), number_at_start(field("model"))};
}

std::string CpuId::text() const {
  if (vendor.empty()) return {};
  return family == 0 ? fmt::format("{} {:#05x}", vendor, model)
                     : fmt::format("{} {:#04x} {:#04x}", vendor, family, model);
}

std::optional<double> Ports::width_with(int vector_width) const {
  return count > 0 && width > 0 ? std::optional(std::min(count * vector_width, width)) : std::nullopt;
}

CpuDesign CpuDesign::of(const CpuId& id) {
  for (const auto& line : split(designs_csv, '\n')) {
    if (id.vendor.empty() || !line.starts_with(id.vendor + ",")) continue;
    const auto fields = csv_fields(line);
    const auto number = [&](std::size_t column) { return number_at_start(fields.at(column)); };
    if (number(1) != id.family || !lists_model(fields.at(2), id.model)) continue;
    const auto fma_widths = split(fields.at(5), ' ');
    return {.name = fields.at(3),
            .fma = {number(4), number(5)},
            .wider_fma_bits = fma_widths.size() > 1 ? number_at_start(fma_widths.back()) : 0,
            .unfused_pipes = number(6),
            .loads = {number(7), number(8)},
            .stores = {number(9), number(10)},
            .cache_paths = {number(11), number(12)}};
  }
  return {};
}

CpuDesign CpuDesign::of(const Cpus& cpus) {
  const auto is_like_first = [&](const Cpu& cpu) { return cpu.kind == cpus.front().kind; };
  return std::ranges::all_of(cpus, is_like_first) ? of(CpuId::of(cpus.front())) : CpuDesign{};
}

std::optional<double> CpuDesign::flop_per_cycle(int element_bits, int vector_bits, bool is_fused,
                                                bool has_wider_units) const {
  Ports pipes = is_fused ? fma : Ports{unfused_pipes, 128 * unfused_pipes};
  if (is_fused && has_wider_units) pipes.width = std::max(pipes.width, wider_fma_bits);
  const auto bits = pipes.width_with(vector_bits);
  return bits ? std::optional(*bits / element_bits * (is_fused ? 2 : 1)) : std::nullopt;
}

std::optional<double> CpuDesign::bytes_per_cycle(int level, int vector_bytes, bool writes) const {
  const auto of_ports = (writes ? stores : loads).width_with(vector_bytes);
  if (level == 0) return of_ports;
  const double path = cache_paths.at(level - 1);
  return path > 0 ? std::optional(std::min(path, of_ports.value_or(path))) : std::nullopt;
}

}  // namespace hwlimits
