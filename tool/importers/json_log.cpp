// fio, nvbandwidth and Google Benchmark, which all write JSON, sometimes between other lines.
#include "importers/reading.hpp"
#include "result/json.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

double number_at(const Json& json, const char* key) {
  const double value = json.at(key);
  if (!(value >= 0 && value < 1e30)) throw BadInput("{} is out of range", key);
  return value;
}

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
    return count * static_cast<double>(contains(text, 'k') ? KiB : contains(text, 'm') ? MiB : 1);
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

void read_nvbandwidth(const Json& root, LogContents& contents) {
  for (const std::string device : root.value("GPU Device list", Json::array())) {
    const std::string place = fmt::format("cuda:{}", leading_integer(device).value_or(0));
    const std::string name = trim(device.substr(device.find(':') + 1));
    contents.add_gpu(place, name.substr(0, name.rfind(" (0")));
  }
  for (const auto& test : root.at("testcases")) {
    const std::string name = test.at("name");
    if (test.value("status", "") != "Passed") {
      if (test.value("status", "") != "Waived")
        contents.unmeasured.push_back({"nvbandwidth." + slug(name), host, "nvbandwidth", "the test did not pass"});
      continue;
    }
    Matrix matrix;
    for (const auto& row : test.at("bandwidth_matrix")) {
      matrix.emplace_back();
      for (const auto& cell : row) {
        matrix.back().push_back(number_of(cell.is_string() ? cell.get<std::string>() : dump(cell)));
        if (!matrix.back().back() && cell != "N/A")
          throw BadInput("{} in {} is not a number", shortened(dump(cell), 40), name);
      }
    }
    add_nvbandwidth_test(contents, name, test.at("bandwidth_description"), matrix);
  }
  for (const auto& reading : contents.readings) {
    if (root.contains("Driver Version") && reading.same_as == "gpu.h2d.pinned")
      contents.facts.push_back({"gpu.driver", reading.metric.on, root.at("Driver Version").get<std::string>()});
  }
}

/// Counters carry no unit, so only these curves, which all run over sizes, can be rebuilt.
const char* unit_of_curve(const std::string& id) {
  if (id.starts_with("memory.latency") || id.starts_with("mpi.latency") || id == "gpu.latency" ||
      id == "mpi.allreduce")
    return unit::seconds;
  const bool is_rate = id == "memory.bandwidth" || id == "mpi.bandwidth" || id == "mpi.duplex" ||
                       id.starts_with("gpu.h2d.") || id.starts_with("gpu.d2h.");
  return is_rate ? unit::bandwidth : nullptr;
}

void read_own_case(const Json& entry, const std::string& benchmark, LogContents& contents) {
  const std::string place = entry.value("label", host);
  const auto id_and_place = [&](const std::string& name) {
    const auto at = name.find('@');
    return at == std::string::npos ? std::pair(name, place) : std::pair(name.substr(0, at), name.substr(at + 1));
  };
  std::map<std::string, std::map<double, double>> curves;
  for (const auto& item : entry.items()) {
    const std::string& key = item.key();
    if (!item.value().is_number()) continue;
    if (const auto slash = key.rfind('/'); slash != std::string::npos) {
      if (const auto x = number_of(key.substr(slash + 1))) curves[key.substr(0, slash)][*x] = item.value();
      continue;
    }
    const auto [id, on] = id_and_place(key);
    const Term* term = contents.vocabulary.find(id);
    if (term == nullptr || term->kind != TermKind::metric) continue;
    const bool is_estimate = term->spec.unit == unit::bytes || id.starts_with("mpi.fit.");
    Reading& reading = contents.add("Google Benchmark", id, term->spec.unit.c_str(), number_at(entry, key.c_str()),
                                    term->spec.better == Better::neither ? "exact"
                                    : id.ends_with("p99")                ? "p99"
                                    : is_estimate                        ? "estimate"
                                                                         : "median",
                                    on);
    reading.same_as = id;
    reading.metric.better = term->spec.better;
    reading.metric.benchmark = benchmark;
    if (entry.contains(key + ":short_working_set")) reading.metric.conditions["short_working_set"] = true;
  }
  for (const auto& [name, points] : curves) {
    const auto [id, on] = id_and_place(name);
    if (unit_of_curve(id) == nullptr) continue;
    Curve curve = size_curve(unit_of_curve(id), {points.begin(), points.end()});
    std::tie(curve.id, curve.on, curve.benchmark) = std::tuple(id, on, benchmark);
    curve.conditions["imported_from"] = "Google Benchmark";
    contents.curves.push_back(std::move(curve));
  }
}

void read_google_benchmark(const Json& root, LogContents& contents) {
  const Json& context = root.at("context");
  const std::string own = context.value("hwlimits_benchmark", "");
  if (!own.empty())
    contents.benchmarks.push_back(
        {.id = own,
         .on = host,
         .method_version = static_cast<int>(std::clamp<std::int64_t>(
             leading_integer(context.value("hwlimits_method_version", "1")).value_or(1), 1, 1000))});
  for (const auto& entry : root.at("benchmarks")) {
    const std::string name = entry.at("name");
    if (entry.value("run_type", "iteration") != "iteration" || entry.value("skipped", false)) continue;
    if (entry.value("error_occurred", false)) {
      const std::string message = entry.value("error_message", "it failed");
      if (!own.empty() && !message.starts_with("skipped"))
        throw BadInput("{} failed ({}), so its figures are void", own, message);
      contents.unmeasured.push_back({"google_benchmark." + slug(name), host, "google_benchmark", message});
    } else if (!own.empty()) {
      read_own_case(entry, own, contents);
      if (const std::string place = entry.value("label", host);
          context.contains("hwlimits_device_kind") && place != host) {
        contents.add_gpu(place, context.value("hwlimits_device", ""));
        contents.facts.push_back({"gpu.kind", place, context.at("hwlimits_device_kind").get<std::string>()});
      }
    } else {
      contents.add(
          "Google Benchmark", slug(name), unit::seconds,
          number_at(entry, "real_time") * parse_quantity("1" + entry.value("time_unit", "ns"), unit::seconds),
          "mean");
    }
  }
}

/// The lines of the value that starts on line `at`, with the bare NaN and Infinity of some writers as null.
std::string json_from(const Log& log, std::size_t& at) {
  std::string text;
  int depth = 0;
  do {
    if (at >= log.size()) log.cut_off(at, "the JSON has no end");
    const std::string_view line = log.line(at++);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size() && (depth > 0 || text.empty()); ++i) {
      if (quoted && line[i] == '\\')
        text += line[i++];
      else if (line[i] == '"')
        quoted = !quoted;
      if (!quoted) depth += line[i] == '{' || line[i] == '[' ? 1 : line[i] == '}' || line[i] == ']' ? -1 : 0;
      if (depth > static_cast<int>(max_nesting))
        log.fail(at - 1, fmt::format("nested more than the limit of {} deep", max_nesting));
      text += line.substr(i, 1);
    }
    text += '\n';
  } while (depth > 0);
  for (const char* word : {": NaN", ": -NaN", ": Infinity", ": -Infinity", ": nan", ": -nan"})
    text = replaced(text, word, ": null");
  try {
    refuse_oversized_json(text);
  } catch (const BadInput& error) {
    log.fail(at - 1, error.what());
  }
  return text;
}

}  // namespace

std::optional<std::size_t> read_json(const Log& log, std::size_t at, LogContents& contents) {
  const std::string start = replaced(std::string(log.line(at).substr(0, 20)), " ", "");
  if (start != "{" && !start.starts_with("{\"")) return {};
  const std::size_t first = at;
  const std::string text = json_from(log, at);
  try {
    const Json root = Json::parse(text);
    if (root.contains("format") && root["format"] == "hwlimits-result")
      throw BadInput("this is a result already; give it to show, check, compare or report as it is");
    if (root.contains("fio version")) read_fio(root, contents);
    if (root.contains("nvbandwidth")) read_nvbandwidth(root["nvbandwidth"], contents);
    if (root.contains("context") && root.contains("benchmarks")) read_google_benchmark(root, contents);
  } catch (const Json::parse_error& error) {
    log.garbled(
        first + std::count(text.begin(),
                           text.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte - 1, text.size())), '\n'),
        "not valid JSON");
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    log.garbled(first, "in the JSON that starts here, " + what.substr(what.find("] ") + 2));
  } catch (const BadInput& error) {
    log.fail(first, error.what());
  }
  return at;
}

}  // namespace hwlimits
