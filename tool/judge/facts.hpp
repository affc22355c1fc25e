// Facts and conditions, in words and against each other.
#pragma once

#include <string>
#include <vector>

#include "result/result.hpp"
#include "support/pcie_link.hpp"

namespace hwlimits {

/// Gives the figure with its unit.
inline std::string quantity_of(const Metric& metric) {
  return format_quantity(metric.figure.value, display_unit(metric));
}
std::string format_fact(const Fact& fact);
std::string format_condition(const std::string& key, const Value& value);
/// Gives the value as people would contrast it with another: of a list, only what it lacks and adds.
std::string contrast_fact(const Fact& fact, const Fact& other);
/// Quantities within 2% count as the same, since what the kernel keeps for itself varies from boot to boot.
bool same_value(const Fact& a, const Fact& b);

/// Gives the size that a card is sold as. Its driver keeps a few percent for itself.
double nominal_gpu_memory(double reported);
/// Gives the model, and its design where the result has one: "AMD EPYC (Zen 3)".
std::string cpu_name(const Result& result);
/// Whether nothing that both results record tells their CPUs apart. A guest's model name alone does not.
bool have_same_cpu(const Result& a, const Result& b);
bool is_from_windows(const Result& result);
/// A card's PCIe link as it runs, and the best that the card and its slot can each do.
enum class LinkOf { now, card, slot };
std::optional<Link> pcie_link(const Result& result, const Place& card, LinkOf which);
/// Amazon's EFA states 100 Gb/s whatever it carries, and results up to release bc34c11 have that as its rate. It is
/// told by having neither InfiniBand's link layer nor Ethernet's.
bool states_true_rate(const Result& result, const Place& port);

/// Gives the PCI address of the card, the port or the two cards at that place, and nothing for any other place.
std::string pci_address_at(const Place& place, const Result& result);
/// Adds that in brackets, where there is one.
std::string with_pci_address(const std::string& text, const Place& place, const Result& result);

/// Whether it comes from another tool's log, and is none of our quantities.
bool keeps_tools_name(const Metric& metric);
/// A log says how many threads or ranks ran, but not how many cores or nodes there were. This gives such as
/// "2 threads" for a figure that would else pass for a whole machine's, and nothing for any other.
std::string imported_extent(const Metric& metric);

/// Gives the conditions that change what a figure means, with its benchmark's method version. Figures are
/// comparable only where these agree.
Fields meaning_of(const Metric& metric, const MetricSpec& spec, const Result& result);
/// Gives the same without `lower_bound`. A benchmark may set that by the value itself, so sorting like measurements
/// by it would part the fast from the slow.
Fields setup_of(const Metric& metric, const MetricSpec& spec, const Result& result);
/// Gives a text such as "page size 4 KiB against 2 MiB" for each key in which they differ.
std::vector<std::string> differences(const Fields& own, const Fields& other);

}  // namespace hwlimits
