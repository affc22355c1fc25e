#include "judge/facts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

const char* unit_of_condition(const std::string& key) {
  static const std::map<std::string, const char*> units{{"block", unit::bytes},
                                                        {"capacity", unit::bytes},
                                                        {"file_size", unit::bytes},
                                                        {"frame", unit::bytes},
                                                        {"largest_size", unit::bytes},
                                                        {"page_size", unit::bytes},
                                                        {"size", unit::bytes},
                                                        {"word_size", unit::bytes},
                                                        {"working_set", unit::bytes},
                                                        {"clock", unit::hertz},
                                                        {"build_seconds", unit::seconds},
                                                        {"first_replay_seconds", unit::seconds},
                                                        {"idle", unit::seconds},
                                                        {"seconds", unit::seconds},
                                                        {"latency_on_few_pages", unit::seconds},
                                                        {"unmap_seconds", unit::seconds},
                                                        {"bandwidth", unit::bandwidth},
                                                        {"d2h", unit::bandwidth},
                                                        {"h2d", unit::bandwidth},
                                                        {"alone", unit::bandwidth}};
  return units.contains(key) ? units.at(key) : unit::number;
}

std::string items_only_in(const Value::List& list, const Value::List& other, const char* lead) {
  std::vector<std::string> items;
  std::copy_if(list.begin(), list.end(), std::back_inserter(items),
               [&](const auto& item) { return !contains(other, item); });
  return items.empty() ? "" : lead + first_few(items, 6);
}

}  // namespace

std::string format_fact(const Fact& fact) {
  const FactSpec& spec = spec_of(fact.id);
  const auto number = fact.value.number();
  return number && spec.type == FactType::quantity ? format_quantity(*number, spec.unit) : fact.value.text();
}

std::string format_condition(const std::string& key, const Value& value) {
  const auto number = value.number();
  return number ? format_quantity(*number, unit_of_condition(key)) : value.text();
}

double nominal_gpu_memory(double reported) {
  const double whole = std::ceil(reported / GiB) * GiB;
  return reported >= 0.96 * whole ? whole : reported;
}

std::string cpu_name(const Result& result) {
  const std::string model = result.fact_text("cpu.model");
  const std::string design =
      result.fact("cpu.design") != nullptr ? result.fact_text("cpu.design") : result.fact_text("cpu.id");
  return design.empty() || model.empty() ? model + design : fmt::format("{} ({})", model, design);
}

bool have_same_cpu(const Result& a, const Result& b) {
  const auto both_have = [&](FactId id) { return a.fact(id) != nullptr && b.fact(id) != nullptr; };
  const auto agree = [&](FactId id) { return !both_have(id) || a.fact_text(id) == b.fact_text(id); };
  if (!agree("cpu.model")) return false;
  if (both_have("cpu.design")) return agree("cpu.design");
  // A result without the ids still has the sizes of the core's own caches.
  return both_have("cpu.id") ? agree("cpu.id") : agree("l1.reported_size") && agree("l2.reported_size");
}

bool is_from_windows(const Result& result) { return result.fact_text("os.name").starts_with("Windows"); }

std::optional<Link> pcie_link(const Result& result, const Place& card, LinkOf which) {
  constexpr FactId ids[][2] = {{"pcie.generation", "pcie.width"},
                               {"pcie.card_generation", "pcie.card_width"},
                               {"pcie.slot_generation", "pcie.slot_width"}};
  const auto& [generation_id, width_id] = ids[static_cast<std::size_t>(which)];
  const double generation = result.fact_number(generation_id, card).value_or(0);
  const double width = result.fact_number(width_id, card).value_or(0);
  if (generation < 1 || generation > pcie_transfer_rates.size() || width < 1 || width > 32) return {};
  return Link{static_cast<int>(generation), static_cast<int>(width)};
}

bool states_true_rate(const Result& result, const Place& port) {
  const std::string layer = result.fact_text("net.link_layer", port);
  return layer.empty() || layer == "InfiniBand" || layer == "Ethernet";
}

std::string pci_address_at(const Place& place, const Result& result) {
  std::vector<std::string> addresses;
  for (const auto& end : place.ends()) {
    addresses.push_back(end.is_gpu() ? result.fact_text("gpu.pci_address", end)
                                     : result.fact_text("net.pci_address", end));
    if (addresses.back().empty()) return {};
  }
  return join(addresses, ">");
}

std::string with_pci_address(const std::string& text, const Place& place, const Result& result) {
  const std::string address = pci_address_at(place, result);
  return address.empty() ? text : fmt::format("{} ({})", text, address);
}

bool same_value(const Fact& a, const Fact& b) {
  const auto x = a.value.number();
  const auto y = b.value.number();
  const bool are_quantities = x && y && spec_of(a.id).type == FactType::quantity;
  return are_quantities ? std::abs(*x - *y) <= 0.02 * std::max(*x, *y) : a.value == b.value;
}

std::string contrast_fact(const Fact& fact, const Fact& other) {
  const auto* list = std::get_if<Value::List>(&fact.value.data);
  const auto* other_list = std::get_if<Value::List>(&other.value.data);
  if (list == nullptr || other_list == nullptr) return format_fact(fact);
  std::vector parts{items_only_in(*other_list, *list, "without "), items_only_in(*list, *other_list, "with ")};
  std::erase(parts, "");
  return parts.empty() ? counted(list->size(), "item") : join(parts, "; ");
}

bool keeps_tools_name(const Metric& metric) {
  return metric.conditions.contains("imported_from") && metric.id.starts_with(metric.benchmark + ".");
}

std::string imported_extent(const Metric& metric) {
  if (!metric.conditions.contains("imported_from") || metric.id.starts_with("mpi.")) return {};
  for (const std::string what : {"rank", "thread"}) {
    if (const auto count = number_in(metric.conditions, what + "s"); count > 1)
      return fmt::format("{:.0f} {}s", *count, what);
  }
  return {};
}

Fields meaning_of(const Metric& metric, const MetricSpec& spec, const Result& result) {
  Fields meaning = setup_of(metric, spec, result);
  if (const auto found = metric.conditions.find("lower_bound"); found != metric.conditions.end())
    meaning.insert(*found);
  return meaning;
}

Fields setup_of(const Metric& metric, const MetricSpec& spec, const Result& result) {
  Fields meaning;
  for (const auto& [key, value] : metric.conditions) {
    // The harness and the importers put these on any metric.
    const bool changes_all = key == "short_working_set" || key == "imported_from";
    const bool is_extent = key == "threads" && metric.conditions.contains("imported_from");
    if (changes_all || is_extent || contains(spec.meaning, key)) meaning[key] = value;
  }
  for (const auto& run : result.benchmarks) {
    if (run.id == metric.benchmark) meaning["method_version"] = run.method_version;
  }
  return meaning;
}

std::vector<std::string> differences(const Fields& own, const Fields& other) {
  std::set<std::string> keys;
  for (const auto* fields : {&own, &other}) {
    for (const auto& field : *fields) keys.insert(field.first);
  }
  std::vector<std::string> texts;
  for (const auto& key : keys) {
    const Value& some = own.contains(key) ? own.at(key) : other.at(key);
    const char* absent = std::holds_alternative<bool>(some.data) ? "no" : "none";
    const auto text = [&](const Fields& fields) {
      return fields.contains(key) ? format_condition(key, fields.at(key)) : absent;
    };
    if (text(own) != text(other))
      texts.push_back(fmt::format("{} {} against {}", replaced(key, "_", " "), text(own), text(other)));
  }
  return texts;
}

}  // namespace hwlimits
