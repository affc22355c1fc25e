// Intel's Memory Latency Checker. Its MB is 10^6 bytes.
#include <array>

#include "importers/formats.hpp"
#include "importers/latency_curve.hpp"

namespace hwlimits {
namespace {

bool is_mlc_section(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  if (line.starts_with("Each iteration took ")) return log.has(at, "clocks (");
  return line.starts_with("Measuring ") &&
         mentions(line, "idle latencies|Memory Bandwidths|Loaded Latencies|cache-to-cache transfer latency");
}

Mark mark_mlc(const Log& log, std::size_t at) {
  if (log.has(at, "Intel(R) Memory Latency Checker")) return Mark::title;
  if (log.line(at).starts_with("Using buffer size of ")) return Mark::setup;
  return is_mlc_section(log, at) ? Mark::section : Mark::none;
}

/// What the lines before the first section say.
class MlcSetup {
 public:
  explicit MlcSetup(const Log& head) : is_random_(head.find("enabling random access").has_value()) {
    if (const auto at = head.find("Using buffer size of ")) {
      // Early versions write MB for MiB.
      if (const auto size = first_number(head.after(*at, "size of "))) buffer_ = *size * MiB;
    }
    const auto at = head.find("Command line parameters:");
    for (const auto& word : at ? split(head.after(*at, ":"), ' ') : std::vector<std::string>{}) {
      if (word.size() < 2 || word[0] != '-' || word[1] == '-') continue;
      flags_ += word[1];
      options_.push_back(word);
    }
    is_random_ = is_random_ || contains(flags_, 'r');
  }

  /// These choose the time, the stride, the page size, the vector width, the first core and the like. Others choose
  /// remote memory, some of the cores or another kind of traffic.
  bool measures_ram_latency() const {
    const bool prefetches = contains(flags_, 'e') && !is_random_;
    return has_only("abcdDeghlLrRtvxXYZ") && !prefetches && buffer_.value_or(GiB) >= 100 * MiB;
  }
  bool measures_ram_bandwidth() const { return has_only("abcdeghLrRtvxXYZ") && buffer_.value_or(GiB) >= 30 * MiB; }

  Fields conditions() const {
    Fields fields;
    if (!options_.empty()) fields["options"] = join(options_, " ");
    if (buffer_) fields["buffer"] = *buffer_;
    return fields;
  }
  bool is_random() const { return is_random_; }

 private:
  bool has_only(const char* letters) const { return flags_.find_first_not_of(letters) == std::string::npos; }

  std::string flags_;
  std::vector<std::string> options_;
  std::optional<double> buffer_;
  bool is_random_;
};

struct MlcCell {
  std::string from;
  std::string to;
  double value;

  Place place() const { return Place::pair(Place("numa:" + from), Place("numa:" + to)); }
};

class MlcSection {
 public:
  MlcSection(const Log& lines, const MlcSetup& setup, LogContents& contents)
      : lines_(lines), setup_(setup), contents_(contents) {}

  void read() {
    const std::size_t before = contents_.readings.size();
    if (lines_.has(0, "Each iteration took")) {
      read_single_latency();
    } else if (lines_.has(0, "idle latencies")) {
      read_latency_matrix();
    } else if (lines_.has(0, "Loaded Latencies")) {
      read_loaded_latency();
    } else if (lines_.has(0, "cache-to-cache")) {
      read_cache_to_cache();
    } else if (lines_.has(0, "between nodes")) {
      read_bandwidth_matrix();
    } else {
      read_peaks();
    }
    if (contents_.readings.size() == before) lines_.cut_off(lines_.size(), "this section of MLC has no figure");
  }

 private:
  Reading& add(const std::string& name, const char* base_unit, double value, const std::string& ours,
               const Place& on = host) {
    Reading& reading = contents_.add("MLC", name, base_unit, value, "mean", on);
    reading.same_as = ours;
    const Fields conditions = setup_.conditions();
    reading.metric.conditions.insert(conditions.begin(), conditions.end());
    if (base_unit != std::string_view(unit::seconds)) return reading;
    if (setup_.is_random() || lines_.has(0, "random access")) reading.metric.conditions["access"] = "random";
    if (lines_.has(0, "sequential access")) reading.metric.conditions["access"] = "sequential";
    return reading;
  }

  bool is_of_ram(double latency) {
    if (!setup_.measures_ram_latency()) return false;
    if (latency < quickest_ram)
      contents_.remark(
          lines_, 0,
          "no RAM is this quick, so prefetchers or a cache answered, and the latency keeps MLC's name. "
          "Run it with -r and a larger -b.");
    return latency >= quickest_ram;
  }

  bool only_reads() const { return !lines_.find("traffic type") || lines_.find("Read-only traffic"); }

  /// "Each iteration took 186.5 base frequency clocks ( 89.0 ns)".
  double time_in_brackets(std::size_t at) const {
    const std::string rest = lines_.after(at, "(");
    if (rest.find("ns") == std::string::npos) lines_.garbled(at, "the line has no time");
    return lines_.number(at, trim(rest.substr(0, rest.find("ns")))) * 1e-9;
  }

  void read_single_latency() {
    const double latency = time_in_brackets(0);
    if (latency > 0) add("idle_latency", unit::seconds, latency, is_of_ram(latency) ? "ram.latency" : "");
  }

  /// Rows are the cores' nodes, and columns the memory's. A dash stands for a pair that was not measured.
  std::vector<MlcCell> matrix_from(std::size_t at, double factor) {
    std::vector<std::string> columns;
    for (; at < lines_.size() && columns.empty(); ++at) {
      if (!mentions(lines_.line(at).substr(0, 16), "Numa node|Numa Node|Socket ")) continue;
      columns = lines_.words(at);
      std::erase_if(columns, [](const std::string& word) { return !is_integer(word); });
    }
    std::vector<MlcCell> cells;
    for (; at < lines_.size() && !lines_.has(at, "HIT"); ++at) {
      const auto words = lines_.words(at);
      if (!is_integer(words[0]) || (words.size() > 1 && !is_digit(words[1][0]) && words[1] != "-")) continue;
      contents_.read_row([&] {
        if (words.size() != columns.size() + 1) lines_.garbled(at, "the row has other columns than its header");
        std::vector<MlcCell> row;
        for (std::size_t i = 0; i < columns.size(); ++i) {
          const double value = words[i + 1] == "-" ? 0 : lines_.decimal(at, words[i + 1], 1);
          if (value > 0) row.push_back({words[0], columns[i], value * factor});
        }
        append(cells, row);
      });
    }
    return cells;
  }

  /// As in our own matrices, the worst pair is the headline.
  void add_matrix(const std::vector<MlcCell>& cells, const char* name, const char* base_unit,
                  const std::string& ours) {
    for (const auto& cell : cells) add(name, base_unit, cell.value, ours, cell.place());
    const bool has_remote =
        std::any_of(cells.begin(), cells.end(), [](const auto& cell) { return cell.from != cell.to; });
    if (ours.empty() || !has_remote) return;
    const auto [least, most] = std::minmax_element(cells.begin(), cells.end(),
                                                   [](const auto& a, const auto& b) { return a.value < b.value; });
    const MlcCell& worst = base_unit == std::string_view(unit::seconds) ? *most : *least;
    add(name, base_unit, worst.value, ours).details = {{"pair", worst.place().text()}, {"pairs", cells.size()}};
  }

  void read_latency_matrix() {
    const auto cells = matrix_from(1, 1e-9);
    const auto local =
        std::find_if(cells.begin(), cells.end(), [](const auto& cell) { return cell.from == cell.to; });
    const bool is_ours = local != cells.end() && is_of_ram(local->value);
    if (is_ours) add("idle_latency", unit::seconds, local->value, "ram.latency");
    if (!is_ours || cells.size() > 1)
      add_matrix(cells, "node_latency", unit::seconds, is_ours ? "numa.latency" : "");
  }

  void read_bandwidth_matrix() {
    const bool is_ours = setup_.measures_ram_bandwidth() && only_reads();
    add_matrix(matrix_from(1, 1e6), "node_bandwidth", unit::bandwidth, is_ours ? "numa.bandwidth" : "");
  }

  /// MLC counts what the memory controller moves. That is the useful bytes only without ordinary stores, each of
  /// which reads its line first.
  void read_peaks() {
    constexpr std::array<std::pair<const char*, const char*>, 4> same{
        {{"all_reads", "ram.bandwidth.read"},
         {"stream_triad_like", "ram.bandwidth.triad"},
         {"all_nt_writes", "ram.bandwidth.write"},
         {"1_1_read_nt_write", "ram.bandwidth.copy"}}};
    for (std::size_t at = 1; at < lines_.size(); ++at) {
      const std::string_view line = lines_.line(at);
      const std::size_t colon = line.rfind(':');
      if (colon == std::string_view::npos || !mentions(line.substr(0, colon), "Read|Stream-triad|NT write"))
        continue;
      contents_.read_row([&] {
        const std::string mix = slug(line.substr(0, colon));
        const double rate = lines_.decimal(at, trim(line.substr(colon + 1)), 1) * 1e6;
        if (rate == 0) lines_.garbled(at, "the rate is zero");
        Reading& reading = add("bandwidth." + mix, unit::bandwidth, rate, "");
        for (const auto& [name, ours] : same) {
          if (mix == name && setup_.measures_ram_bandwidth()) reading.same_as = ours;
        }
      });
    }
  }

  /// Each row has the delay between the other cores' requests, one core's latency, and the bandwidth of all.
  void read_loaded_latency() {
    std::map<double, std::pair<double, double>> by_delay;
    for (std::size_t at = 1; at < lines_.size(); ++at) {
      const auto words = lines_.words(at);
      if (!is_integer(words[0]) || words[0].size() < 5) continue;
      contents_.read_row([&] {
        if (words.size() != 3) lines_.garbled(at, "a row has a delay, a latency and a bandwidth");
        by_delay.try_emplace(lines_.number(at, words[0]), lines_.decimal(at, words[2], 1) * 1e6,
                             lines_.number(at, words[1]) * 1e-9);
      });
    }
    if (by_delay.empty()) return;
    const auto [delay, fullest] = *by_delay.begin();
    const auto [bandwidth, latency] = fullest;
    // With -T no core measures latency.
    if (latency == 0) {
      add("loaded_bandwidth", unit::bandwidth, bandwidth, "").metric.conditions["delay"] = delay;
      return;
    }
    const bool is_ours = setup_.measures_ram_bandwidth() && only_reads() && is_of_ram(latency);
    Reading& reading =
        add("loaded_latency", unit::seconds, latency, is_ours && delay == 0 ? "ram.loaded_latency" : "");
    reading.metric.conditions["delay"] = delay;
    if (lines_.find("Read-only traffic")) reading.metric.conditions["load"] = "reads only";
    reading.details["bandwidth"] = bandwidth;
    std::map<double, double> by_bandwidth;
    for (const auto& row : by_delay) by_bandwidth.insert(row.second);
    if (by_bandwidth.size() < 2) return;
    reading.curve = size_curve(unit::seconds, {by_bandwidth.begin(), by_bandwidth.end()});
    reading.curve->x_unit = unit::bandwidth;
    if (is_ours) reading.curve->id = "ram.loaded_latency";
  }

  /// One pair of cores reads lines that lie in the other's L2, where ours times a compare-and-swap between all
  /// pairs.
  void read_cache_to_cache() {
    for (std::size_t at = 1; at < lines_.size(); ++at) {
      // Options such as -c and -w choose one pair.
      if (lines_.line(at).starts_with("Latency = "))
        contents_.read_row([&] { add("cache_to_cache", unit::seconds, time_in_brackets(at), ""); });
      if (!lines_.has(at, "->") || !lines_.has(at, " latency")) continue;
      const std::string_view line = lines_.line(at);
      std::string name = slug(line.substr(0, line.find(" latency")));
      if (lines_.has(at, "homed in ")) name += "_homed_in_" + slug(lines_.after(at, "homed in "));
      if (line.starts_with("Local")) {
        contents_.read_row(
            [&] { add(name, unit::seconds, lines_.decimal(at, lines_.words(at).back(), 1) * 1e-9, ""); });
      } else {
        add_matrix(matrix_from(at + 1, 1e-9), name.c_str(), unit::seconds, "");
      }
    }
  }

  const Log& lines_;
  const MlcSetup& setup_;
  LogContents& contents_;
};

void read_mlc(const Log& run, LogContents& contents) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < run.size(); ++at) {
    if (is_mlc_section(run, at)) starts.push_back(at);
  }
  if (starts.empty()) run.cut_off(run.size(), "MLC has measured nothing that hwlimits reads");
  const MlcSetup setup(run.slice(0, starts.front()));
  starts.push_back(run.size());
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const Log lines = run.slice(starts[i], starts[i + 1]);
    contents.read_part("section", [&] { MlcSection(lines, setup, contents).read(); });
  }
}

}  // namespace

const TextFormat mlc_format{mark_mlc, read_mlc};

}  // namespace hwlimits
