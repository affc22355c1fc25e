#include "judge/facts.hpp"

#include <cmath>

#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

const char* unit_of(const std::string& id) {
  if (id.ends_with("size") || id.starts_with("ram.") || id == "gpu.memory") return unit::bytes;
  if (id.ends_with("clock")) return unit::hertz;
  return id == "gpu.memory_peak" ? unit::bandwidth : nullptr;
}

std::string items_only_in(const Value::List& list, const Value::List& other, const char* lead) {
  std::vector<std::string> items;
  std::copy_if(list.begin(), list.end(), std::back_inserter(items),
               [&](const auto& item) { return !contains(other, item); });
  return items.empty() ? "" : lead + first_few(items, 6);
}

}  // namespace

std::string format_fact(const Fact& fact) {
  const auto number = fact.value.number();
  return number && unit_of(fact.id) != nullptr ? format_quantity(*number, unit_of(fact.id)) : fact.value.text();
}

const std::vector<std::string>& headline_metrics() {
  static const std::vector<std::string> headlines{"cpu.cores",           "cpu.flops.fp32", "ram.size",
                                                  "ram.bandwidth.triad", "ram.latency",    "disk.bandwidth.read",
                                                  "disk.iops.read",      "gpu.memory",     "gpu.flops.fp32",
                                                  "gpu.bandwidth.triad", "gpu.h2d.pinned", "gpu.d2h.pinned"};
  return headlines;
}

std::optional<double> best_bandwidth(const Result& result, const std::string& place) {
  std::optional<double> best;
  for (const std::string operation : {"read", "write", "copy", "triad"}) {
    const Metric* metric = result.metric((place == host ? "ram.bandwidth." : "gpu.bandwidth.") + operation, place);
    if (metric != nullptr && metric->figure.value > best.value_or(0)) best = metric->figure.value;
  }
  return best;
}

double nominal_gpu_memory(double reported) {
  const double whole = std::ceil(reported / GiB) * GiB;
  return reported >= 0.96 * whole ? whole : reported;
}

bool same_value(const Fact& a, const Fact& b) {
  const auto x = a.value.number();
  const auto y = b.value.number();
  return x && y && unit_of(a.id) != nullptr ? std::abs(*x - *y) <= 0.02 * std::max(*x, *y) : a.value == b.value;
}

std::string contrast_fact(const Fact& fact, const Fact& other) {
  const auto* list = std::get_if<Value::List>(&fact.value.data);
  const auto* other_list = std::get_if<Value::List>(&other.value.data);
  if (list == nullptr || other_list == nullptr) return format_fact(fact);
  std::vector parts{items_only_in(*other_list, *list, "without "), items_only_in(*list, *other_list, "with ")};
  std::erase(parts, "");
  return parts.empty() ? counted(list->size(), "item") : join(parts, "; ");
}

}  // namespace hwlimits
