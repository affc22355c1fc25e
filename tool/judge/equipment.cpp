#include "judge/equipment.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::array all_parts{Equipment::cores, Equipment::ram, Equipment::gpus, Equipment::adapters,
                               Equipment::adapter_rate};

std::vector<Place> active_adapters(const Result& result) {
  std::vector<Place> ports;
  for (const auto& fact : result.facts) {
    if (fact.id == "net.rdma" && fact.value == Value(true) && result.fact_holds("net.up", fact.on))
      ports.push_back(fact.on);
  }
  return ports;
}

/// Names the cards or the ports that are missing. Nodes with other slots name theirs otherwise, and get no names.
std::string missing_pieces(Equipment::Part part, const Result& result, const Result& other) {
  std::vector<std::string> names;
  if (part == Equipment::gpus) {
    for (const auto& gpu : missing_cards(result, other)) names.push_back(other.fact_text("gpu.pci_address", gpu));
    if (names.size() + result.gpus().size() != other.gpus().size() || contains(names, "")) return {};
  } else if (part == Equipment::adapters) {
    const auto own = active_adapters(result);
    for (const auto& port : active_adapters(other)) {
      if (!contains(own, port)) names.push_back(port.name());
    }
    if (names.size() + own.size() != active_adapters(other).size()) return {};
  }
  return first_few(names, 4);
}

}  // namespace

bool Equipment::has_less(Part part, const Equipment& other) const {
  if (!amounts[part] || !other.amounts[part]) return false;
  // The firmware and a crash kernel keep some RAM. One module of 48 is 2.1%, and no node's module has 1 GiB or
  // less.
  const double allowance = part == ram ? std::max<double>(0.02 * *other.amounts[part], GiB) : 0;
  return *amounts[part] < *other.amounts[part] - allowance;
}

bool Equipment::lacks_parts_of(const Equipment& other) const {
  // To lose the slowest adapter raises the average rate.
  const auto has_more = [&](Part part) { return part != adapter_rate && other.has_less(part, *this); };
  return std::any_of(all_parts.begin(), all_parts.end(), [&](Part part) { return has_less(part, other); }) &&
         std::none_of(all_parts.begin(), all_parts.end(), has_more);
}

bool Equipment::is_ordinary_beside(const Equipment& richer) const {
  return std::all_of(all_parts.begin(), all_parts.end(), [&](Part part) {
    if (!has_less(part, richer) || part == adapter_rate || *amounts[part] <= *richer.amounts[part] / 2) return true;
    const auto count =
        static_cast<std::uint64_t>(std::llround(*amounts[part] / (part == ram ? static_cast<double>(GiB) : 1)));
    // Cores and RAM also come in threes, as 48 cores or 384 GiB.
    const bool in_threes = (part == cores || part == ram) && count % 3 == 0;
    return std::has_single_bit(in_threes ? count / 3 : count);
  });
}

std::string Equipment::text(Part part) const {
  const double amount = amounts[part].value_or(0);
  if (part == ram) return format_quantity(amount, unit::bytes) + " of RAM";
  if (part == adapter_rate) return fmt::format("adapters at {:.4g} Gb/s", amount * 8 / 1e9);
  return counted(static_cast<std::size_t>(amount), std::array{"core", "", "GPU", "active adapter"}.at(part));
}

Equipment equipment_of(const Result& result) {
  Equipment equipment;
  equipment.amounts[Equipment::cores] = result.fact_number("cpu.cores");
  equipment.amounts[Equipment::ram] = result.fact_number("ram.size");
  equipment.amounts[Equipment::gpus] = result.fact_number("gpu.count");
  if (const auto cards = result.devices(); !cards.empty() && !equipment.amounts[Equipment::gpus])
    equipment.amounts[Equipment::gpus] = cards.size();
  const auto is_of_port = [](const Fact& fact) { return fact.id == "net.up"; };
  if (std::none_of(result.facts.begin(), result.facts.end(), is_of_port)) return equipment;
  const auto ports = active_adapters(result);
  equipment.amounts[Equipment::adapters] = ports.size();
  double total = 0;
  for (const auto& port : ports) total += result.fact_number("net.rate", port).value_or(0);
  if (total > 0) equipment.amounts[Equipment::adapter_rate] = total / static_cast<double>(ports.size());
  return equipment;
}

std::vector<Place> missing_cards(const Result& result, const Result& other) {
  std::vector<std::string> kept;
  for (const auto& gpu : result.gpus()) kept.push_back(result.fact_text("gpu.pci_address", gpu));
  auto missing = other.gpus();
  std::erase_if(missing, [&](const Place& gpu) { return contains(kept, other.fact_text("gpu.pci_address", gpu)); });
  return missing;
}

std::vector<LostPart> lost_parts(const Result& result, const Result& other, const std::string& whose) {
  const Equipment own = equipment_of(result);
  const Equipment usual = equipment_of(other);
  constexpr std::array ids{"cpu.cores", "ram.size", "gpu.count", "net.up", "net.rate"};
  std::vector<LostPart> sentences;
  for (const auto part : all_parts) {
    if (!own.has_less(part, usual)) continue;
    const std::string missing = missing_pieces(part, result, other);
    sentences.push_back({ids.at(part), fmt::format("Has {}, where {} {}{}", own.text(part), whose, usual.text(part),
                                                   missing.empty() ? "" : "; missing: " + missing)});
  }
  return sentences;
}

}  // namespace hwlimits
