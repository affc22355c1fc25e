#include <climits>

#include "formats/profile_json.hpp"
#include "judge/profile/profile.hpp"
#include "result/json_node.hpp"
#include "result/result_json.hpp"

namespace hwlimits::profiling {
namespace {

/// Far more than `hwlimits profile` writes.
constexpr std::size_t most_runs = 256;
constexpr std::size_t most_intervals = 4096;
constexpr std::size_t most_cards = 256;
constexpr std::size_t most_spots = 1024;

double amount_in(const JsonNode& node) {
  node.expect(node.number() >= 0 && node.number() <= 1e30, "from 0 to 1e30");
  return node.number();
}

int whole_number_in(const JsonNode& node, int least = 0) {
  const double number = node.number();
  node.expect(number >= least && number <= 1e9 && number == std::round(number),
              least == 0 ? "a whole number" : "a whole number from 1");
  return static_cast<int>(number);
}

int status_in(const JsonNode& node) {
  node.expect(node.number() >= INT_MIN && node.number() <= INT_MAX && node.number() == std::round(node.number()),
              "a whole number");
  return static_cast<int>(node.number());
}

std::string text_in_node(const JsonNode& node) { return node.text(); }

Counts counts_in(const JsonNode& node) {
  node.expect(node.json().is_object() && node.json().size() <= 256, "an object of at most 256 counts");
  Counts counts;
  for (const auto& item : node.json().items()) {
    // Any other shape is a later version's.
    if (item.value().is_number()) counts[item.key()] = amount_in(node[item.key().c_str()]);
  }
  return counts;
}

Thread thread_in(const JsonNode& node) {
  return {whole_number_in(node["process"]), whole_number_in(node["id"]),       node["name"].text(),
          amount_in(node["user_seconds"]),  amount_in(node["system_seconds"]), amount_in(node["queued_seconds"])};
}

Card card_in(const JsonNode& node) {
  Card card{node["address"].text(), node.text_or_empty("name")};
  if (node.has("used")) card.is_used = node["used"].flag();
  card.traffic_is_upper_bound = node["traffic_is_upper_bound"].flag();
  return card;
}

std::optional<double> amount_if_any(const JsonNode& node, const char* name) {
  return node.has(name) ? std::optional(amount_in(node[name])) : std::nullopt;
}

Spot spot_in(const JsonNode& node) {
  Spot spot{node["function"].text(), node["file"].text(), node["line"].text()};
  // Any other activity is a later version's.
  const auto* activity = std::ranges::find(activity_names, node["activity"].text());
  spot.activity = activity != activity_names.end() ? static_cast<Activity>(activity - activity_names.begin())
                                                   : Activity::unread;
  for (const auto& [name, amount] : spot_amounts) spot.*amount = amount_if_any(node, name).value_or(0);
  spot.read_rate = amount_if_any(node, "read_rate");
  spot.flop_rate = amount_if_any(node, "flop_rate");
  if (node.has("precision_bits")) {
    spot.precision_bits = whole_number_in(node["precision_bits"]);
    spot.vector_bits = whole_number_in(node["vector_bits"]);
  }
  return spot;
}

Rank rank_in(const JsonNode& node) {
  return {whole_number_in(node["rank"]), amount_in(node["working_seconds"]), amount_in(node["spinning_seconds"])};
}

Interval interval_in(const JsonNode& node, const Recording& run) {
  Interval interval{amount_in(node["seconds"]), amount_in(node["resident_bytes"]), counts_in(node["counts"]),
                    node.list("cards", counts_in)};
  node["seconds"].expect(interval.seconds >= 1e-9, "above 0");
  node["cards"].expect(interval.cards.size() == run.cards.size(), "as many as the run has cards");
  for (const auto& pair : split(node.text_or_empty("samples"), ' ')) {
    const auto spot = leading_integer(pair).value_or(-1);
    const auto count = leading_integer(pair.substr(pair.find(':') + 1)).value_or(0);
    node["samples"].expect(spot >= 0 && spot < std::ssize(run.spots) && count > 0,
                           "pairs of a spot's place and a count, such as 0:17");
    interval.samples[static_cast<int>(spot)] += static_cast<double>(count);
  }
  return interval;
}

Recording run_in(const JsonNode& node) {
  node["cards"].expect(node["cards"].json().size() <= most_cards, "a list of at most 256 cards");
  const std::size_t intervals = node["timeline"].json().size();
  node["timeline"].expect(intervals >= 1 && intervals <= most_intervals, "a list of 1 to 4096 intervals");
  Recording run{.thread_count = whole_number_in(node["thread_count"]),
                .cpus = whole_number_in(node["cpus"], 1),
                .cores = whole_number_in(node["cores"], 1),
                .exit_status = status_in(node["exit_status"]),
                .peak_resident_bytes = amount_in(node["peak_resident_bytes"]),
                .watching_seconds = amount_in(node["watching_seconds"]),
                .counters_fault = node.text_or_empty("counters_fault"),
                .counted_share = amount_in(node["counted_share"]),
                .threads_seen = amount_in(node["threads_seen"]),
                .threads = node.list("threads", thread_in),
                .cards = node.list("cards", card_in)};
  run.is_partial = node.has("partial") && node["partial"].flag();
  run.cpu_quota = amount_if_any(node, "cpu_quota");
  run.typed_flops = amount_if_any(node, "typed_flops");
  run.typed_bytes = amount_if_any(node, "typed_bytes");
  run.sampling_fault = node.text_or_empty("sampling_fault");
  if (node.has("spots")) {
    node["spots"].expect(node["spots"].json().size() <= most_spots, "a list of at most 1024 spots");
    run.spots = node.list("spots", spot_in);
    run.ranks = node.list("ranks", rank_in);
    run.repeats = node.list("repeats", amount_in);
    const JsonNode caches = node["caches"];
    run.caches = {amount_in(caches["own"]), amount_in(caches["last"]), amount_in(caches["all_last"])};
  }
  run.timeline = node.list("timeline", [&](const JsonNode& one) { return interval_in(one, run); });
  return run;
}

Profile profile_in(const OwnJson& json) {
  const JsonNode root = json.root();
  const JsonNode tool = root["tool"];
  Profile profile{.tool = {tool["version"].text(), tool["commit"].text(), tool.list("command", text_in_node)},
                  .started = root.text_or_empty("started"),
                  .command = json.list("command", text_in_node),
                  .machine = parse_result(dump(root["machine"].json()), "machine"),
                  .runs = json.list("runs", run_in),
                  .remarks = json.list("remarks", text_in_node)};
  if (root.has("arguments_left_out")) profile.arguments_left_out = whole_number_in(root["arguments_left_out"]);
  root["runs"].expect(!profile.runs.empty() && profile.runs.size() <= most_runs, "a list of 1 to 256 runs");
  root["command"].expect(!profile.command.empty(), "a list of words");
  const auto is_out_of_order = [](const Recording& before, const Recording& after) {
    return before.thread_count == 0 || after.thread_count <= before.thread_count;
  };
  root["runs"].expect(std::ranges::adjacent_find(profile.runs, is_out_of_order) == profile.runs.end(),
                      "in the order of rising thread_count");
  return profile;
}

}  // namespace

Profile parse_profile(std::string_view text, const std::string& source) {
  try {
    const OwnJson json(text, "profile -o");
    const JsonNode root = json.root();
    if (!root.has("format") || root["format"].json() != profile_format)
      throw BadInput("not a profile; give a file that `hwlimits profile -o` wrote");
    if (const int version = root["format_version"].version(); version > profile_format_version) {
      throw BadInput("format_version {} is newer than this hwlimits reads ({}); upgrade hwlimits", version,
                     profile_format_version);
    }
    return profile_in(json);
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", source, error.what());
  }
}

}  // namespace hwlimits::profiling
