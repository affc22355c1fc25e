// Older versions do not print which collective ran, so the table must show it.
#include "importers/nccl_figures.hpp"

#include <array>
#include <cmath>

namespace hwlimits {
namespace {

struct NcclExtent {
  explicit NcclExtent(const NcclRun& run) {
    std::set<std::int64_t> numbers;
    std::set<std::string> groups;
    std::set<std::tuple<std::string, std::int64_t, std::string>> seats;
    bool has_whole_addresses = true;
    for (const auto& rank : run.ranks) {
      numbers.insert(rank.number);
      groups.insert(rank.group);
      hosts.insert(rank.host);
      seats.emplace(rank.host, rank.device, rank.address);
      cards.emplace(rank.device, rank.card);
      has_whole_addresses = has_whole_addresses && contains(rank.address, ':');
    }
    const std::int64_t all = std::ssize(numbers) * run.ranks_an_entry;
    // NCCL_TESTS_SPLIT runs several smaller collectives side by side.
    if (!numbers.empty() && *numbers.begin() == 0 && *numbers.rbegin() == all - run.ranks_an_entry &&
        groups.size() == 1)
      count = static_cast<double>(all);
    // NCCL refuses two ranks on one card. So a card that is listed twice is one of two that differ only in their
    // PCI domain, or it shows containers of one name on several nodes.
    const bool has_twins = seats.size() < numbers.size();
    if (!has_twins || (hosts.size() > 1 && !has_whole_addresses)) nodes = hosts.size();
  }

  /// Absent unless all are listed, as one group.
  std::optional<double> count;
  std::optional<std::size_t> nodes;
  std::set<std::string> hosts;
  std::set<std::pair<std::int64_t, std::string>> cards;
};

enum class BusFactor { one, others_share, twice_others_share };

struct NcclCollective {
  const char* name;
  const char* program;
  bool reduces;
  bool has_root;
  /// Whether "count" is one rank's part of the array.
  bool is_split;
  BusFactor factor;
  bool checks_in_place = true;
  bool is_ours = false;

  double bus_factor(double ranks) const {
    if (factor == BusFactor::one) return 1;
    return (ranks - 1) / ranks * (factor == BusFactor::twice_others_share ? 2 : 1);
  }
};

// From each test's GetBw() and RunTest(). sendrecv prints "sum" although it reduces nothing.
constexpr std::array<NcclCollective, 10> nccl_collectives{
    {{"allreduce", "all_reduce_perf", true, false, false, BusFactor::twice_others_share, true, true},
     {"allgather", "all_gather_perf", false, false, true, BusFactor::others_share, true, true},
     {"alltoall", "alltoall_perf", false, false, true, BusFactor::others_share, false, true},
     {"reduce_scatter", "reduce_scatter_perf", true, false, true, BusFactor::others_share},
     {"reduce", "reduce_perf", true, true, false, BusFactor::one},
     {"broadcast", "broadcast_perf", false, true, false, BusFactor::one},
     {"sendrecv", "sendrecv_perf", true, false, false, BusFactor::one, false},
     {"hypercube", "hypercube_perf", false, false, true, BusFactor::one},
     {"gather", "gather_perf", false, true, true, BusFactor::others_share},
     {"scatter", "scatter_perf", false, true, true, BusFactor::others_share}}};

double element_bytes(const std::string& type) {
  if (mentions(type, "64|double")) return 8;
  if (mentions(type, "16|half")) return 2;
  return mentions(type, "8|char") ? 1 : 4;
}

bool has_bus_factor(const NcclRow& row, double factor) {
  if (factor == 1) return row.bus_rate == row.algorithm_rate;
  // Both rates are printed to a hundredth of a GB/s.
  return std::abs(row.bus_rate - factor * row.algorithm_rate) < 0.002 * row.algorithm_rate + 0.016e9;
}

/// Until June 2020, all-gather and reduce-scatter printed their bus bandwidth in both columns.
bool has_early_factor(const NcclCollective& collective, const NcclTable& table, const NcclRow& row) {
  return mentions(collective.name, "allgather|reduce_scatter") && !table.has_root_column && has_bus_factor(row, 1);
}

bool could_print(const NcclCollective& collective, const NcclTable& table, const NcclRow& row) {
  const std::string name = collective.name;
  const bool is_split = row.size > 1.5 * row.count * element_bytes(row.type);
  const bool fits_operation =
      collective.reduces == !row.operation.empty() || (name == "sendrecv" && !table.has_operation_column);
  if (!fits_operation || collective.has_root != (row.root >= 0) || collective.is_split != is_split) return false;
  if (row.is_checked && row.is_checked_in_place != collective.checks_in_place) return false;
  if (collective.factor == BusFactor::one && !has_bus_factor(row, 1)) return false;
  const double parts = row.size / row.count / element_bytes(row.type);
  if (name == "hypercube" && std::exp2(std::round(std::log2(parts))) != parts) return false;
  if (is_split && !has_bus_factor(row, collective.bus_factor(parts)) && !has_early_factor(collective, table, row))
    return false;
  // Before the root had a column everywhere, all-to-all had a column for the operation and all-gather had none.
  if (!table.has_root_column && name == "allgather") return !table.has_operation_column;
  return table.has_root_column || name != "alltoall" || table.has_operation_column;
}

class NcclFigures {
 public:
  NcclFigures(const NcclRun& run, const Log& lines, LogContents& contents)
      : run_(lines),
        contents_(contents),
        ranks_(run),
        table_(run.table),
        title_(run.title),
        program_(run.program) {}

  void add() {
    if (table_.rows.empty()) run_.cut_off(run_.size(), "nccl-tests' table has no row");
    if (ranks_.nodes == 1) {
      for (const auto& [index, name] : ranks_.cards) contents_.add_card(gpu_at(index, name), name);
    }
    // The sizes start again for each type, operation and root.
    std::vector<NcclRow> series;
    for (const auto& row : table_.rows) {
      const auto kind = [](const NcclRow& one) { return std::tie(one.type, one.operation, one.root); };
      if (!series.empty() && (kind(row) != kind(series.back()) || row.size <= series.back().size))
        add_series(std::exchange(series, {}));
      series.push_back(row);
    }
    add_series(series);
  }

 private:
  std::vector<const NcclCollective*> candidates_for(const NcclRow& row) const {
    std::vector<const NcclCollective*> candidates;
    for (const auto& collective : nccl_collectives) {
      const bool is_named = program_ == collective.program;
      const bool fits = could_print(collective, table_, row);
      if (is_named && (fits || !title_.empty() || ranks_.count == 1)) return {&collective};
      if (fits && title_.empty()) candidates.push_back(&collective);
    }
    return candidates;
  }

  /// A list of ranks that someone has shortened still starts at zero, but the bus bandwidth is of them all.
  void check_rank_count(const NcclCollective& collective, const NcclRow& largest) {
    if (!ranks_.count || has_early_factor(collective, table_, largest)) return;
    if (!has_bus_factor(largest, collective.bus_factor(*ranks_.count))) ranks_.count.reset();
  }

  /// How our ids start; empty where the log does not show the same quantity.
  std::string our_stem(const NcclCollective& collective, const NcclRow& largest) const {
    if (!collective.is_ours || ranks_.count == 1 || (collective.reduces && largest.operation != "sum")) return "";
    if (!ranks_.count || (!ranks_.nodes && ranks_.hosts.size() == 1)) {
      contents_.remark(
          run_, 0,
          fmt::format(
              "the log {}, so it may be one node's or many nodes'. Its figures keep the names of nccl-tests.",
              ranks_.count ? "lists one card for several ranks, as containers of one name do"
                           : "does not list the GPUs of one whole collective"));
      return "";
    }
    return fmt::format("{}gpu.{}", ranks_.hosts.size() > 1 ? "mpi." : "", collective.name);
  }

  Reading& add_figure(const std::string& name, const char* base_unit, double value, const NcclRow& row) {
    Reading& reading = contents_.add("nccl-tests", name, base_unit, value, "mean");
    Fields& conditions = reading.metric.conditions;
    conditions["type"] = row.type;
    if (!row.operation.empty()) conditions["operation"] = row.operation;
    if (ranks_.count) conditions["gpus"] = std::llround(*ranks_.count);
    if (ranks_.count && ranks_.nodes) conditions["nodes"] = *ranks_.nodes;
    if (!ranks_.cards.empty()) conditions["card"] = ranks_.cards.begin()->second;
    reading.details["size"] = row.size;
    reading.rank = ranks_.count.value_or(0) * 1e14 + (row.type == "float" ? 1e13 : 0);
    if (const NcclRow& last = table_.rows.back();
        last.type != table_.rows[0].type || last.operation != table_.rows[0].operation)
      reading.variant = slug(row.type + " " + row.operation);
    return reading;
  }

  void add_series(const std::vector<NcclRow>& series) {
    const auto candidates = candidates_for(series.back());
    std::vector<std::string> names;
    for (const NcclCollective* candidate : candidates) names.emplace_back(candidate->name);
    if (names.empty())
      names.push_back(title_.empty() ? "collective" : slug(title_.substr(0, title_.find("_perf"))));
    if (candidates.size() != 1 && title_.empty())
      contents_.remark(run_, 0,
                       "the log does not show which collective ran, so its figures keep the names of nccl-tests. "
                       "Put the command on a line above it.");
    if (candidates.size() == 1) check_rank_count(*candidates.front(), series.back());
    const std::string name = join(names, "_or_");
    const std::string stem = candidates.size() == 1 ? our_stem(*candidates.front(), series.back()) : "";
    add_bandwidth(series, name, stem);
    for (const auto& row : series) {
      if (row.size != 8 || table_.times_calls) continue;
      add_figure(name + ".latency", unit::seconds, row.seconds, row).same_as =
          stem.ends_with("allreduce") ? stem + ".latency" : "";
    }
  }

  void add_bandwidth(const std::vector<NcclRow>& series, const std::string& name, const std::string& stem) {
    // One GPU has no bus.
    const bool has_bus = ranks_.count != 1;
    Rows rates;
    for (const auto& row : series) rates.emplace_back(row.size, has_bus ? row.bus_rate : row.algorithm_rate);
    const auto peak = std::max_element(rates.begin(), rates.end(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
    if (peak->second == 0) return;
    Reading& reading = add_figure(name + (has_bus ? ".bandwidth" : ".algorithm_bandwidth"), unit::bandwidth,
                                  peak->second, series[peak - rates.begin()]);
    const double largest = rates.back().first;
    reading.rank += largest;
    reading.metric.conditions["largest_size"] = largest;
    if (rates.size() > 1) reading.curve = size_curve(unit::bandwidth, rates);
    if (reading.curve) reading.curve->id = CurveId::stored(stem);
    if (stem.empty() || largest < 32e6) return;
    reading.same_as = stem + ".bandwidth";
    // NVLink's rate still climbs at hundreds of megabytes.
    if (largest >= 1e9 || !may_still_rise(rates)) return;
    reading.details["lower_bound"] = true;
    contents_.remark(run_, 0,
                     fmt::format("the run stops at {}, where the rate may still rise, so {} is a lower bound. Run "
                                 "nccl-tests with -e 8G -f 2.",
                                 format_quantity(largest, unit::bytes), reading.same_as));
  }

  const Log& run_;
  LogContents& contents_;
  NcclExtent ranks_;
  const NcclTable& table_;
  const std::string& title_;
  const std::string& program_;
};

}  // namespace

void add_nccl_run(const NcclRun& run, const Log& lines, LogContents& contents) {
  NcclFigures(run, lines, contents).add();
}

}  // namespace hwlimits
