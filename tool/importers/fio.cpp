// fio's JSON.
#include "importers/json_log.hpp"

namespace hwlimits {
namespace {

class FioJob {
 public:
  FioJob(const Json& root, const Json& job, bool alone)
      : job_(job), options_(root.value("global options", Json::object())), alone_(alone) {
    options_.update(job.value("job options", Json::object()));
  }

  void read(const std::string& name, LogContents& contents) const {
    if (job_.value("error", 0) != 0)
      throw BadInput("fio's job {} ended with error {}, so its figures are void", name, job_.value("error", 0));
    for (const std::string way : {"read", "write"}) {
      if (job_.contains(way) && number_at(job_.at(way), "iops") > 0)
        read_way(fmt::format("{}.{}", name, way), way, job_.at(way), contents);
    }
  }

 private:
  std::string option(const char* key, const char* other_name, const char* otherwise) const {
    return lower_case(options_.value(key, options_.value(other_name, std::string(otherwise))));
  }

  /// fio's k is 1,024. Zero for a range or a list.
  double block() const {
    std::string text = option("bs", "blocksize", "4k");
    if (text.find_first_of("-,:") != std::string::npos || options_.contains("bsrange") ||
        options_.contains("bssplit"))
      return 0;
    const auto count = static_cast<double>(leading_integer(text).value_or(0));
    if (contains(text, 'k')) return count * KiB;
    return contains(text, 'm') ? count * MiB : count;
  }

  void read_way(const std::string& name, const std::string& way, const Json& part, LogContents& contents) const {
    const std::string pattern = option("rw", "readwrite", "read");
    const std::string engine = option("ioengine", "ioengine", "psync");
    const bool queues = engine.find("aio") != std::string::npos || engine.starts_with("io_uring");
    const auto depth = queues ? leading_integer(option("iodepth", "iodepth", "1")).value_or(0) : 1;
    const auto jobs = leading_integer(option("numjobs", "numjobs", "1")).value_or(0);
    const bool held_back = options_.contains("rate") || options_.contains("rate_iops") ||
                           options_.contains("thinktime") || options_.contains("fsync") ||
                           options_.contains("fdatasync") || options_.contains("latency_target");
    const bool one_way = job_.value(way == "read" ? "write" : "read", Json::object()).value("iops", 0.0) == 0;
    // Without direct I/O the page cache answers.
    const bool is_plain = alone_ && one_way && !held_back &&
                          (option("direct", "direct", "0") == "1" || option("buffered", "buffered", "1") == "0") &&
                          engine != "null";
    const bool is_small_read = is_plain && pattern == "randread" && block() == 4 * KiB && jobs == 1;

    const auto add = [&](const char* what, const char* base_unit, double value, const char* statistic, bool is_ours,
                         const std::string& ours) {
      if (value == 0) return;
      Reading& reading = contents.add("fio", name + "." + what, base_unit, value, statistic);
      reading.metric.conditions.insert(
          {{"pattern", pattern}, {"depth", depth}, {"jobs", jobs}, {"engine", engine}});
      if (block() > 0) reading.metric.conditions["block"] = block();
      if (is_ours) reading.same_as = ours;
    };
    // "bw" is in KiB/s, and before version 3 times are in microseconds.
    add("bandwidth", unit::bandwidth,
        part.contains("bw_bytes") ? number_at(part, "bw_bytes") : number_at(part, "bw") * KiB, "mean",
        is_plain && pattern == way && block() >= 128 * KiB, "disk.bandwidth." + way);
    add("iops", unit::rate, number_at(part, "iops"), "mean", is_small_read && depth == 32, "disk.iops.read");
    const double tick = part.contains("lat_ns") ? 1e-9 : 1e-6;
    for (const char* key : {"lat_ns", "lat"}) {
      if (part.contains(key))
        add("mean_latency", unit::seconds, number_at(part.at(key), "mean") * tick, "mean", false, "");
    }
    for (const char* key : {"lat_ns", "clat_ns", "lat", "clat"}) {
      const Json ranks = part.value(key, Json::object()).value("percentile", Json::object());
      if (ranks.empty()) continue;
      if (ranks.contains("50.000000"))
        add("latency", unit::seconds, number_at(ranks, "50.000000") * tick, "median", is_small_read && depth == 1,
            "disk.latency.read");
      if (ranks.contains("99.000000"))
        add("latency_p99", unit::seconds, number_at(ranks, "99.000000") * tick, "p99", is_small_read && depth == 1,
            "disk.latency.read_p99");
      break;
    }
  }

  const Json& job_;
  Json options_;
  bool alone_;
};

}  // namespace

void read_fio(const Json& root, LogContents& contents) {
  const Json& jobs = root.at(root.contains("jobs") ? "jobs" : "client_stats");
  std::map<int, int> group_sizes;
  for (const auto& job : jobs) ++group_sizes[job.value("groupid", 0)];
  std::map<std::string, int> uses;
  for (const auto& job : jobs) {
    const std::string name = slug(job.at("jobname").get<std::string>());
    // The jobs of one group run at once and share the disk.
    FioJob(root, job, group_sizes[job.value("groupid", 0)] == 1)
        .read(++uses[name] == 1 ? name : fmt::format("{}_{}", name, uses[name]), contents);
  }
}

}  // namespace hwlimits
