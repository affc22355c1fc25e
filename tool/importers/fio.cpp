// fio's JSON. An entry of "jobs" is one job, or with group_reporting the sum of a group.
#include <cmath>

#include "importers/fio_options.hpp"
#include "importers/json_log.hpp"

namespace hwlimits {
namespace {

/// The copies that numjobs makes of one job, or a single entry.
using FioEntries = std::vector<const Json*>;

const Json& entries_of(const Json& root) { return root.at(root.contains("jobs") ? "jobs" : "client_stats"); }

double figure_of(const Json& entry, const char* way, const char* key) {
  return entry.contains(way) && entry.at(way).contains(key) ? number_at(entry.at(way), key) : 0;
}

/// "bw" is in KiB/s.
double bandwidth_of(const Json& entry, const char* way) {
  return entry.at(way).contains("bw_bytes") ? figure_of(entry, way, "bw_bytes") : figure_of(entry, way, "bw") * KiB;
}

/// Before version 3, times are in microseconds.
double tick_of(const Json& part) { return part.contains("lat_ns") || part.contains("clat_ns") ? 1e-9 : 1e-6; }

double mean_latency_of(const Json& part) {
  const char* key = part.contains("lat_ns") ? "lat_ns" : "lat";
  // A mean of no samples may be NaN.
  const bool is_given = part.contains(key) && part.at(key).value("mean", Json()).is_number();
  return is_given ? number_at(part.at(key), "mean") * tick_of(part) : 0;
}

double percentile_of(const Json& part, double percent) {
  for (const char* key : {"lat_ns", "clat_ns", "lat", "clat"}) {
    const Json ranks = part.value(key, Json::object()).value("percentile", Json::object());
    for (const auto& rank : ranks.items()) {
      if (number_of(rank.key()) == percent) return number_at(ranks, rank.key().c_str()) * tick_of(part);
    }
  }
  return 0;
}

/// One direction of one job, summed over its copies.
class FioLoad {
 public:
  FioLoad(const Json& root, const FioEntries& entries, const char* way)
      : entries_(entries), first_(*entries.front()), way_(way), options_(root, first_) {
    for (const Json* entry : entries) {
      const double iops = figure_of(*entry, way, "iops");
      if (iops == 0) continue;
      iops_ += iops;
      bandwidth_ += bandwidth_of(*entry, way);
      in_flight_ += iops * mean_latency_of(entry->at(way));
    }
    for (const std::string other : {"read", "write", "trim"})
      is_one_way_ = is_one_way_ && (other == way || figure_of(first_, other.c_str(), "iops") == 0);
    is_several_sections_ = sums_several_sections();
    if (is_several_sections_) options_ = options_.of_whole_group();
  }

  void add(const std::string& name, bool ran_alone, LogContents& contents) const {
    if (iops_ == 0) return;
    const Fields setup = conditions();
    const std::string pattern = text_in(setup, "pattern");
    const auto [block, depth] = std::pair(number_in(setup, "block"), number_in(setup, "depth"));
    const bool is_plain = ran_alone && is_one_way_ && !is_several_sections_ && options_.loads_one_disk() &&
                          options_.has_plain_offsets();
    const bool is_small_read = is_plain && pattern == "randread" && block == 4 * KiB && jobs() == 1;
    const bool is_stream = is_plain && pattern == way_ && pattern != "trim" && block >= 128 * KiB;

    const auto add_figure = [&](const char* what, const char* base_unit, double value, const char* statistic,
                                const std::string& ours) {
      if (value == 0) return;
      Reading& reading =
          contents.add("fio", fmt::format("{}.{}.{}", name, way_, what), base_unit, value, statistic);
      reading.metric.conditions.insert(setup.begin(), setup.end());
      reading.same_as = ours;
    };
    add_figure("bandwidth", unit::bandwidth, bandwidth_, "mean", is_stream ? "disk.bandwidth." + pattern : "");
    add_figure("iops", unit::rate, iops_, "mean", is_small_read && depth == 32 ? "disk.iops.read" : "");
    add_figure("mean_latency", unit::seconds, in_flight_ / iops_, "mean", "");
    // Percentiles cannot be summed.
    if (entries_.size() > 1) return;
    const bool is_single_read = is_small_read && depth == 1;
    add_figure("latency", unit::seconds, percentile_of(first_.at(way_), 50), "median",
               is_single_read ? "disk.latency.read" : "");
    add_figure("latency_p99", unit::seconds, percentile_of(first_.at(way_), 99), "p99",
               is_single_read ? "disk.latency.read_p99" : "");
  }

 private:
  double copies() const { return static_cast<double>(options_.count("numjobs").value_or(1)); }

  /// How many jobs ran in a mean moment, as job_runtime is the sum of their times.
  std::optional<double> jobs_by_time() const {
    const double runtime = figure_of(first_, way_, "runtime");
    if (!first_.contains("job_runtime") || runtime == 0) return {};
    return number_at(first_, "job_runtime") / runtime;
  }

  bool sums_several_sections() const {
    if (entries_.size() > 1 || iops_ == 0) return false;
    const bool is_group = options_.is_on("group_reporting");
    // A job that writes and then verifies spends a part of its time on each.
    if (const auto running = jobs_by_time()) return (is_group || is_one_way_) && *running > copies() + 0.5;
    // Older versions lack that time, but one section cannot have more requests under way than its queues hold.
    return is_group && in_flight_ > 1.3 * copies() * static_cast<double>(depth().value_or(1));
  }

  std::optional<std::int64_t> jobs() const {
    if (entries_.size() > 1) return std::ssize(entries_);
    if (is_several_sections_) {
      const double running = std::min(jobs_by_time().value_or(0.5), 1e6);
      const bool ran_throughout = std::abs(running - std::round(running)) < 0.1;
      return ran_throughout ? std::optional<std::int64_t>(std::llround(running)) : std::nullopt;
    }
    if (!options_.are_listed()) return {};
    return options_.text("numjobs").empty() ? 1 : options_.count("numjobs");
  }

  std::optional<std::int64_t> depth() const {
    if (options_.is_synchronous()) return 1;
    const auto asked = options_.count("iodepth");
    if (asked && !options_.text("ioengine").empty()) return asked;
    // The default engine queues only on Windows.
    const Json levels = first_.value("iodepth_level", Json::object());
    if (levels.value("1", 100.0) < 99) return asked;
    return options_.are_listed() && (asked || options_.text("iodepth").empty()) ? std::optional(1) : std::nullopt;
  }

  /// fio's defaults count only where the figures agree with them.
  Fields conditions() const {
    Fields setup;
    std::string pattern = options_.text("rw|readwrite");
    if (pattern.empty() && options_.are_listed() && is_one_way_ && way_ == std::string("read")) pattern = "read";
    if (!pattern.empty()) setup["pattern"] = pattern;
    auto block = options_.block();
    if (!block && options_.are_listed() && std::abs(bandwidth_ / iops_ / (4 * KiB) - 1) < 0.05) block = 4 * KiB;
    if (block > 0) setup["block"] = *block;
    if (const auto engine = options_.text("ioengine"); !engine.empty()) setup["engine"] = engine;
    if (const auto count = depth()) setup["depth"] = *count;
    if (const auto count = jobs()) setup["jobs"] = *count;
    return setup;
  }

  const FioEntries& entries_;
  const Json& first_;
  const char* way_;
  FioOptions options_;
  double iops_ = 0;
  double bandwidth_ = 0;
  double in_flight_ = 0;
  bool is_one_way_ = true;
  bool is_several_sections_ = false;
};

bool is_copy_of(const Json& root, const FioEntries& job, const Json& entry) {
  const Json& first = *job.front();
  for (const char* key : {"jobname", "groupid", "hostname"}) {
    if (first.value(key, Json()) != entry.value(key, Json())) return false;
  }
  const FioOptions options(root, first);
  return !options.are_listed() || std::ssize(job) < options.count("numjobs").value_or(1);
}

std::vector<FioEntries> jobs_of(const Json& root) {
  std::vector<FioEntries> jobs;
  for (const auto& entry : entries_of(root)) {
    if (jobs.empty() || !is_copy_of(root, jobs.back(), entry)) jobs.emplace_back();
    jobs.back().push_back(&entry);
  }
  return jobs;
}

}  // namespace

void read_fio(const JsonDocument& document, LogContents& contents) {
  const auto jobs = jobs_of(document.root);
  // The jobs of one group run at once and share the disk. So do groups that do not wait for the one before.
  std::map<int, int> group_sizes;
  bool groups_overlap = false;
  for (const auto& job : jobs) {
    ++group_sizes[job.front()->value("groupid", 0)];
    const FioOptions options(document.root, *job.front());
    const bool waits = options.is_on("stonewall|wait_for_previous|wait_for");
    groups_overlap = groups_overlap || (&job != &jobs.front() && options.is_on("new_group") && !waits);
  }
  std::map<std::string, int> uses;
  for (const auto& job : jobs) {
    document.read_part("job", contents, [&] {
      std::string name = slug(job.front()->at("jobname").get<std::string>());
      if (const int use = ++uses[name]; use > 1) name += fmt::format("_{}", use);
      for (const Json* entry : job) {
        if (const int error = entry->value("error", 0); error != 0)
          throw BadInput("fio's job {} ended with error {}, so its figures are void{}", name, error,
                         document.lines.preamble(20).quoted_error(0));
      }
      const bool ran_alone = !groups_overlap && group_sizes[job.front()->value("groupid", 0)] == 1;
      for (const char* way : {"read", "write", "trim", "mixed"})
        FioLoad(document.root, job, way).add(name, ran_alone, contents);
    });
  }
}

bool is_later_fio_report(const Json& earlier, const Json& later) try {
  const auto started = [](const Json& root) {
    return number_at(root, "timestamp") - number_at(entries_of(root).at(0), "elapsed");
  };
  const auto busy = [](const Json& root) {
    double milliseconds = 0;
    for (const auto& entry : entries_of(root)) {
      for (const char* way : {"read", "write", "trim", "mixed"}) milliseconds += figure_of(entry, way, "runtime");
    }
    return milliseconds;
  };
  const Json& first = entries_of(earlier).at(0);
  const Json& second = entries_of(later).at(0);
  const bool is_same_work = first.at("jobname") == second.at("jobname") &&
                            earlier.value("global options", Json()) == later.value("global options", Json());
  const bool was_running = first.value("eta", 0.0) > 0 || second.at("elapsed") > first.at("elapsed");
  const bool is_same_target = first.value("job options", Json()) == second.value("job options", Json());
  // Both times are rounded to seconds.
  const bool is_same_start = std::abs(started(later) - started(earlier)) <= 2;
  return is_same_work && (was_running || is_same_target) && is_same_start && busy(later) >= busy(earlier);
} catch (const std::exception&) {
  // Without these keys nothing shows that they are of one run.
  return false;
}

}  // namespace hwlimits
