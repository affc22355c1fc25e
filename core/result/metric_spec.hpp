// A metric's description. It stands once, beside the kernel that measures it. Summaries, specs, comparisons, fleets
// and pages read it, and keep no lists of metrics.
#pragma once

#include <string>
#include <vector>

#include "support/units.hpp"

namespace hwlimits {

enum class Better { higher, lower, neither };
const char* name_of(Better better);
inline bool is_better(double a, double b, Better better) { return better == Better::lower ? a < b : a > b; }

enum class Headline {
  no,
  /// Among the figures that a page shows first.
  on_pages,
  /// That too, and a line of a default spec, and what a comparison mentions first.
  in_specs
};

/// What else moves a figure, beside the hardware that it measures.
enum class Scatter {
  usual,
  /// The core itself is the limit, so other work on the core's second hardware thread slows it.
  core,
  /// In a virtual machine it depends on where the hypervisor puts the virtual CPUs, which outlasts a run.
  placement
};

enum class Subject { machine, each_gpu, all_gpus };

/// What `check` says of a figure that falls short.
struct Remedy {
  std::string text{};
  /// Findings that name the cause outright. Where the result has one, it is said in place of the text.
  std::vector<std::string> causes{};
  /// What those findings need; `check` measures it along with the figure.
  std::vector<std::string> needs{};
  /// For the page that a customer reads: what the figure is about, and what to buy or change.
  std::string topic{};
  std::string for_customers{};
  bool operator==(const Remedy&) const = default;
};

/// Its place in a table of the summary. Without one it is listed below the tables.
struct SummaryCell {
  std::string table{};
  std::string row{};
  std::string column{};
  bool operator==(const SummaryCell&) const = default;
};

/// The last two are those of one core.
enum class RoofKind { none, compute, cache, memory, link, core_compute, core_memory };

/// A line of the roofline. Of the metrics that share one, the highest gives it.
struct Roof {
  RoofKind kind = RoofKind::none;
  std::string name{};
  bool operator==(const Roof&) const = default;
};

/// Sound parts of one model differ by a few percent, however steady each is.
inline constexpr double usual_least_difference = 0.05;

/// The factors by which base pages can worsen a figure that was meant for huge ones. A scattered access misses the
/// TLB each time, and a guest's nested page tables then add a second trip to RAM: multichase over 1 GiB took 372 ns
/// against 181 ns in a KVM guest. A stream misses the TLB only once a page.
inline constexpr double base_page_loss_when_scattered = 2.1;
inline constexpr double base_page_loss_when_streaming = 1.15;

struct MetricSpec {
  std::string id;
  std::string unit;
  Better better = Better::neither;
  std::string label{};
  Headline headline = Headline::no;
  /// The conditions that change what it means, such as "page_size". Figures are compared only where these agree.
  std::vector<std::string> meaning{};
  /// One of the two above, where the page size matters.
  double base_page_loss = 1;
  Scatter scatter = Scatter::usual;
  /// A smaller difference does not matter, as a share.
  double least_difference = usual_least_difference;
  /// For a cost: all figures under this are as good as each other.
  double harmless_below = 0;
  Remedy remedy{};

  SummaryCell cell{};
  Roof roof = Roof();
  /// Its name on the latency ladder, where it has a rung.
  std::string rung{};
  /// Its heading in a site's catalogue, where it has a column.
  std::string column{};
  /// From 0 to 1, and shown as a percentage.
  bool is_share = false;
  /// In a matrix, one direction stands for both.
  bool is_round_trip = false;
  /// Its limit is the rate of the PCIe link.
  bool fills_link = false;

  /// The harness fills in these two.
  std::string experiment{};
  Subject subject = Subject::machine;

  bool operator==(const MetricSpec&) const = default;
};

}  // namespace hwlimits
