// The text and the JSON of nccl-tests, and of AMD's rccl-tests.
#include "importers/formats.hpp"
#include "importers/json_log.hpp"
#include "importers/nccl_figures.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

constexpr const char* wrong_nccl_values = "nccl-tests found wrong values, so its figures are void";

Mark mark_nccl_tests(const Log& log, std::size_t at) {
  if (log.has(at, "# Collective test starting:")) return Mark::title;
  if (log.has(at, "nThread") && log.has(at, " minBytes")) return Mark::setup;
  return is_nccl_header(log, at) ? Mark::table : Mark::none;
}

/// From lines such as "# Rank 0 Group 0 Pid 41 on node7 device 0 [0x1b] NVIDIA H100", since the last table.
std::vector<NcclRank> ranks_listed_in(const Log& head) {
  std::vector<NcclRank> ranks;
  for (std::size_t at = 0; at < head.size(); ++at) {
    if (is_nccl_header(head, at)) ranks.clear();
    // NCCL 1 ran in one process, and has "# Device 0 -> 0 [0x0a] GeForce GTX TITAN X".
    const bool is_ancient = head.has(at, "Device ") && head.has(at, " -> ");
    const auto number = leading_integer(head.after(at, is_ancient ? "Device " : "Rank "));
    const auto device = leading_integer(head.after(at, is_ancient ? " -> " : " device "));
    if (!number || !device || *device < 0 || !head.has(at, "] ")) continue;
    const auto word_after = [&](const char* key) {
      const std::string rest = head.after(at, key);
      return rest.substr(0, rest.find(' '));
    };
    ranks.push_back(
        {*number, word_after(" Group "), word_after(" on "), *device, word_after(" ["), head.after(at, "] ")});
  }
  return ranks;
}

std::set<std::string> hosts_of(const std::vector<NcclRank>& ranks) {
  std::set<std::string> hosts;
  for (const auto& rank : ranks) hosts.insert(rank.host);
  return hosts;
}

/// The last program that the lines name, in the title or in an echo of the command.
std::string program_named_in(const Log& lines) {
  for (std::size_t left = lines.size(); left > 0 && !is_nccl_header(lines, left - 1); --left) {
    const std::string_view line = lines.line(left - 1);
    const std::size_t end = line.rfind("_perf");
    if (end == std::string_view::npos) continue;
    const std::size_t start = line.find_last_not_of("abcdefghijklmnopqrstuvwxyz_", end) + 1;
    return std::string(line.substr(start, end + 5 - start));
  }
  return "";
}

/// Returns the line of the first table's header.
std::size_t header_of_sound_run(const Log& run) {
  for (auto at = run.find("Out of bounds values"); at; at = run.find("Out of bounds values", *at + 1)) {
    if (run.has(*at, "FAILED")) run.fail(*at, wrong_nccl_values);
  }
  std::size_t header = 0;
  while (header < run.size() && !is_nccl_header(run, header)) ++header;
  const auto failure =
      run.find("Test NCCL failure") ? run.find("Test NCCL failure") : run.find("Test CUDA failure");
  if (failure && !run.find("Avg bus bandwidth")) run.failed_test(*failure, "nccl-tests failed here");
  if (header == run.size()) run.cut_off(header, "nccl-tests' table is missing");
  return header;
}

void read_nccl_tests(const Log& lines, LogContents& contents) {
  const std::size_t header = header_of_sound_run(lines);
  NcclRun run{ranks_listed_in(header == 0 ? lines.preamble(300) : lines.slice(0, header))};
  run.table = read_nccl_table(lines.slice(header, lines.size()), hosts_of(run.ranks), contents);
  run.title = lines.after(0, "Collective test starting:");
  run.program = program_named_in(run.title.empty() ? lines.preamble(300) : lines.slice(0, 1));
  add_nccl_run(run, lines, contents);
}

/// No row shows whose it is, and many are broken by another's. But the highest rate is one run's peak.
void read_nccl_copies(const Log& lines, LogContents& contents) {
  const std::size_t header = header_of_sound_run(lines);
  const char* cause =
      "separate runs of nccl-tests, each with a rank 0, are interleaved, as when it was built without MPI";
  LogContents unreported(contents.vocabulary, contents.ran_on);
  const auto hosts = hosts_of(ranks_listed_in(lines.slice(0, header)));
  double peak = 0;
  for (const auto& row : read_nccl_table(lines.slice(header, lines.size()), hosts, unreported).rows)
    peak = std::max(peak, row.bus_rate);
  if (peak == 0) lines.failed_test(header, cause);
  contents.add("nccl-tests", "fastest_copy.bandwidth", unit::bandwidth, peak, "mean");
  contents.remark(
      lines, header,
      fmt::format("{}. Only the fastest one's peak is kept, under the names of nccl-tests. Build it with MPI=1.",
                  cause));
}

NcclRow nccl_row_of(const Json& entry) {
  const Json& half = entry.at("out_of_place");
  const auto is_checked = [&](const char* key) {
    const Json wrong = entry.value(key, Json::object()).value("nwrong", Json());
    return wrong.is_number();
  };
  const std::string operation = trim(entry.at("redop").get<std::string>());
  return {.size = number_at(entry, "size"),
          .count = number_at(entry, "count"),
          .type = entry.at("type"),
          .operation = operation == "none" ? "" : operation,
          .root = leading_integer(trim(entry.at("root").get<std::string>())).value_or(-1),
          .seconds = number_at(half, half.contains("cpu_time") ? "cpu_time" : "time") * 1e-6,
          .algorithm_rate = number_at(half, "alg_bw") * 1e9,
          .bus_rate = number_at(half, "bus_bw") * 1e9,
          .is_checked = is_checked("out_of_place"),
          .is_checked_in_place = is_checked("in_place")};
}

/// A process with several GPUs lists only its first.
void add_listed_ranks(const Json& config, NcclRun& run) {
  for (const auto& device : config.at("devices")) {
    run.ranks.push_back({std::llround(number_at(device, "rank")), dump(device.value("group", Json())),
                         device.at("hostname"), std::llround(number_at(device, "device")),
                         device.value("device_hex", ""), device.at("device_info")});
  }
  const bool lists_each = run.ranks.size() > 1 && run.ranks[1].number == 1;
  const double each = std::min(number_at(config, "nthreads") * number_at(config, "ngpus"), 1e6);
  if (!lists_each) run.ranks_an_entry = std::max(1LL, std::llround(each));
}

}  // namespace

const TextFormat nccl_tests_format{mark_nccl_tests, read_nccl_tests, read_nccl_copies};

void refuse_wrong_nccl_values(const JsonDocument& document) {
  const Json& root = document.root;
  const auto is_above_zero = [](const Json& part, const char* name, const char* key) {
    return part.contains(name) && part.at(name).contains(key) && part.at(name).at(key).is_number() &&
           part.at(name).at(key) > 0;
  };
  const auto is_wrong = [&](const Json& entry) {
    return is_above_zero(entry, "out_of_place", "nwrong") || is_above_zero(entry, "in_place", "nwrong");
  };
  if (is_above_zero(root, "out_of_bounds", "count") ||
      (root.contains("results") && std::any_of(root.at("results").begin(), root.at("results").end(), is_wrong)))
    document.lines.fail(0, wrong_nccl_values);
}

void read_nccl_json(const JsonDocument& document, LogContents& contents) {
  const Json& root = document.root;
  // The summary comes last, so a run that failed lacks it.
  if (!root.contains("out_of_bounds")) {
    const std::string errors = trim(join(root.value("errors", std::vector<std::string>()), " "));
    throw BadInput("nccl-tests did not finish{}",
                   errors.empty() ? "" : fmt::format(R"(: "{}")", shortened(errors, 200)));
  }
  NcclRun run{.ranks = {}, .table = {.has_operation_column = true, .has_root_column = true}};
  add_listed_ranks(root.at("config"), run);
  const std::string command = root.at("args").at(0);
  run.program = command.substr(command.rfind('/') + 1);
  for (const auto& entry : root.at("results")) {
    if (number_at(entry, "size") == 0 || entry.at("out_of_place").is_null()) continue;
    run.table.rows.push_back(nccl_row_of(entry));
    run.table.times_calls = entry.at("out_of_place").contains("cpu_time");
  }
  add_nccl_run(run, document.lines, contents);
}

}  // namespace hwlimits
