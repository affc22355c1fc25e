#include "machine/linux/amd_metrics.hpp"

#include <cstring>

namespace hwlimits {
namespace {

/// The six ids from this one on are the fields of a Residency, in their order.
constexpr std::uint64_t accumulation_counter_id = 9;
constexpr std::size_t residency_fields = 6;
constexpr std::uint64_t link_status_id = 31;

}  // namespace

AmdMetricsTable::AmdMetricsTable(const Path& path) : bytes_(read_up_to(path, 64 * KiB).value_or("")) {
  if (number_at(2, 1) == 1) revision_ = static_cast<int>(number_at(3, 1).value_or(0));
  if (revision_ == 9) read_attributes();
  if (revision_ < 6 || revision_ > 8) return;
  for (std::size_t field = 0; field < residency_fields; ++field)
    attributes_[accumulation_counter_id + field] = numbers_at((revision_ == 6 ? 32 : 40) + 4 * field, 4, 1);
  if (revision_ > 6) attributes_[link_status_id] = numbers_at(264, 2, 8);
}

/// Each has eight bytes that give its type, its id and its count, and then so many values, without padding.
void AmdMetricsTable::read_attributes() {
  std::size_t offset = 8;
  for (auto left = number_at(4, 4).value_or(0); left > 0; --left) {
    const auto code = number_at(offset, 8);
    // The types are the unsigned and the signed numbers of 1, 2, 4 and 8 bytes.
    const std::uint64_t type = (code.value_or(0) >> 20U) & 0xFU;
    if (!code || type > 7) return;
    const std::size_t width = std::size_t{1} << (type / 2);
    const std::size_t count = *code & 0x3FFU;
    attributes_[(*code >> 10U) & 0x3FFU] = numbers_at(offset + 8, width, count);
    offset += 8 + width * count;
  }
}

std::optional<std::uint64_t> AmdMetricsTable::number_at(std::size_t offset, std::size_t width) const {
  if (bytes_.size() < offset + width || bytes_.find_first_not_of('\xff', offset) >= offset + width) return {};
  std::uint64_t number = 0;
  std::memcpy(&number, bytes_.data() + offset, width);
  return number;
}

std::vector<std::uint64_t> AmdMetricsTable::numbers_at(std::size_t offset, std::size_t width,
                                                       std::size_t count) const {
  std::vector<std::uint64_t> numbers;
  for (std::size_t i = 0; i < count; ++i) {
    if (const auto number = number_at(offset + i * width, width)) numbers.push_back(*number);
  }
  return numbers;
}

std::optional<std::uint64_t> AmdMetricsTable::throttle_bits() const {
  return revision_ == 3 ? number_at(112, 8) : std::nullopt;
}

std::optional<AmdMetricsTable::Residency> AmdMetricsTable::residency() const {
  const auto field = [&](std::size_t index) -> std::optional<std::uint32_t> {
    const auto found = attributes_.find(accumulation_counter_id + index);
    if (found == attributes_.end() || found->second.empty()) return {};
    return static_cast<std::uint32_t>(found->second.front());
  };
  const auto ticks = field(0);
  const auto under = [&](std::size_t index) { return field(index).value_or(0); };
  if (!ticks) return {};
  return Residency{*ticks, under(1), under(2), under(3), under(4), under(5)};
}

std::vector<bool> AmdMetricsTable::links_up() const {
  std::vector<bool> up;
  if (!attributes_.contains(link_status_id)) return up;
  for (const std::uint64_t status : attributes_.at(link_status_id)) up.push_back(status == 1);
  return up;
}

}  // namespace hwlimits
