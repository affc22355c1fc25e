// BabelStream, and GPU-STREAM before it.
#include <array>

#include "importers/formats.hpp"
#include "importers/stream_table.hpp"

namespace hwlimits {
namespace {

bool is_babel_csv(const Log& log, std::size_t at) {
  return mentions(log.line(at), "num_times|Num_Times|Num_times|NUM_TIMES") &&
         mentions(lower_case(log.line(at)), "_per_sec");
}

Mark mark_babelstream(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  if (line == "BabelStream" || line == "BabelStream Fortran" || line == "GPU-STREAM") return Mark::title;
  const bool is_header = line.starts_with("Function ") && log.has(at, "Min (sec)");
  return is_header || is_babel_csv(log, at) ? Mark::table : Mark::none;
}

/// The factor of the first unit in the text, such as "MB", "MiBytes/sec" or "gbytes_per_sec".
std::optional<double> babel_factor(std::string_view text) {
  constexpr std::array<std::pair<const char*, double>, 8> units{{{"kb", 1e3},
                                                                 {"mb", 1e6},
                                                                 {"gb", 1e9},
                                                                 {"tb", 1e12},
                                                                 {"kib", KiB},
                                                                 {"mib", MiB},
                                                                 {"gib", GiB},
                                                                 {"tib", 1024.0 * GiB}}};
  const std::string lower = lower_case(text);
  for (std::size_t at = 0; at < lower.size(); ++at) {
    for (const auto& [symbol, factor] : units) {
      if (std::string_view(lower).substr(at).starts_with(symbol)) return factor;
    }
  }
  return {};
}

/// With --csv there is no title, so the device's lines stand before the run.
Log lines_before_csv(const Log& run) {
  const Log before = run.preamble(12);
  std::size_t from = before.size();
  const auto is_of_this_run = [&](std::size_t at) {
    const std::string start = lower_case(before.line(at).substr(0, 11));
    return mentions(start, "using |driver|memory|reduction|backend|phase|init|read|validation|sum was") ||
           (at + 1 == before.size() && is_babel_csv(before, at));
  };
  while (from > 0 && is_of_this_run(from - 1)) --from;
  return before.slice(from, before.size());
}

std::string value_after(const Log& log, const char* key) {
  const auto at = log.find(key);
  return at ? log.after(*at, key) : "";
}

/// Most programming models run on either a CPU or a GPU, and print the same.
void place_babelstream(const Log& head, StreamSetup& setup, LogContents& contents) {
  const std::string model = lower_case(value_after(head, "Implementation:"));
  std::string interface = model;
  std::string device;
  for (std::size_t at = 0; at < head.size(); ++at) {
    if (!head.line(at).starts_with("Using ") || !head.has(at, " device")) continue;
    interface = lower_case(head.words(at)[1]);
    device = head.after(at, head.has(at, " device:") ? " device:" : " device");
    device.erase(device.find_last_not_of(",; ") + 1);
  }
  if (!model.empty()) setup.conditions["model"] = model;
  if (interface == "cuda" || interface == "hip") {
    setup.place = contents.add_card(Place::gpu(interface, 0), device);
    // Arrays from malloc may stay in the host's memory.
    if (value_after(head, "Memory:") != "PAGEFAULT") setup.stem = "gpu.bandwidth.";
  } else if (model == "serial" || model == "tbb") {
    setup.stem = model == "serial" ? "ram.core_bandwidth." : "ram.bandwidth.";
  } else if (contents.ran_on == RanOn::gpu) {
    setup.stem = "gpu.bandwidth.";
    if (!device.empty()) setup.place = contents.add_card(Place::gpu("opencl", 0), device);
  } else {
    if (contents.ran_on == RanOn::cpu) setup.stem = "ram.bandwidth.";
    if (!device.empty()) setup.conditions["device"] = device;
    if (contents.ran_on == RanOn::unknown)
      contents.remark(
          head, 0,
          "BabelStream's log does not say whether it ran on the CPU or on a GPU, so its figures keep its "
          "names. Say which with --on cpu or --on gpu.");
  }
}

/// Returns whether Dot's sum missed its check, which rounding does with large arrays.
bool check_babel_validation(const Log& lines) {
  bool is_sum_off = false;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (!mentions(lines.line(at), "Validation failed|FAILED validation")) continue;
    if (!mentions(lower_case(lines.line(at)), " sum| dot"))
      lines.fail(at, "the tool's own validation failed, so its figures are void");
    is_sum_off = true;
  }
  return is_sum_off;
}

/// --triad-only times all repeats together.
void read_triad_only(const Log& run, std::size_t at, const StreamSetup& setup, LogContents& contents) {
  const double rate = run.decimal(at, run.after(at, "):"), 3) * babel_factor(run.line(at)).value_or(1e9);
  const std::string seconds = value_after(run, "Runtime (seconds):");
  const auto passes = first_number(value_after(run, "Running triad"));
  check_stream_rate(run, at, setup, "triad", rate, seconds, passes.value_or(0));
  add_stream_kernel(setup, "triad", rate, contents).metric.figure.statistic = "mean";
}

/// A row's cells under the names of the CSV's columns, in lower case.
using BabelRow = std::map<std::string, std::string>;

/// A spreadsheet may have saved the CSV again, with other marks for cells and decimals.
std::vector<std::string> babel_cells(const Log& run, std::size_t header, std::size_t at) {
  const std::string line = replaced(lower_case(run.line(at)), "\"", "");
  if (run.has(header, ",")) return split(line, ',');
  return split(is_babel_csv(run, header) ? replaced(line, ",", ".") : line, run.has(header, ";") ? ';' : ' ');
}

BabelRow babel_row(const Log& run, std::size_t header, std::size_t at) {
  const auto cells = babel_cells(run, header, at);
  std::vector<std::string> names{"function", "rate", "min_runtime", "max_runtime", "avg_runtime"};
  if (is_babel_csv(run, header)) names = babel_cells(run, header, header);
  if (cells.size() != names.size()) run.garbled(at, "the columns have run together, or one is missing");
  BabelRow row;
  for (std::size_t i = 0; i < cells.size(); ++i) row[names[i].ends_with("_per_sec") ? "rate" : names[i]] = cells[i];
  if (!is_babel_csv(run, header)) run.decimal(at, row["avg_runtime"], decimals_of(row["max_runtime"]));
  return row;
}

void read_babel_row(const Log& run, std::size_t header, std::size_t at, StreamSetup setup, LogContents& contents) {
  BabelRow row = babel_row(run, header, at);
  const auto factor = babel_factor(run.line(header));
  if (!factor) run.garbled(header, "the header names no unit");
  if (row.contains("n_elements"))
    setup.array_bytes = run.number(at, row["n_elements"]) * run.number(at, row["sizeof"]);
  const std::string kernel = row["function"];
  const double rate = run.number(at, row["rate"]) * *factor;
  const bool is_triad_only = row.contains("runtime");
  const double passes = is_triad_only ? run.number(at, row["num_times"]) : 1;
  check_stream_rate(run, at, setup, kernel, rate, row[is_triad_only ? "runtime" : "min_runtime"], passes);
  add_stream_kernel(setup, kernel, rate, contents).metric.figure.statistic = is_triad_only ? "mean" : "best";
}

/// Empty for a line that is no row.
std::string babel_kernel_at(const Log& run, std::size_t header, std::size_t at) {
  auto cells = babel_cells(run, header, at);
  if (!is_babel_csv(run, header)) cells.resize(1);
  for (const auto& cell : cells) {
    if (contains(std::array{"copy", "mul", "add", "triad", "dot", "nstream"}, cell)) return cell;
  }
  return "";
}

void read_babelstream(const Log& run, LogContents& contents) {
  const bool is_csv = is_babel_csv(run, 0);
  // --triad-only prints the usual header, and then its own.
  if (run.size() == 1 && !run.ends_file(0) && mark_babelstream(run, 0) == Mark::table) return;
  std::size_t header = 0;
  while (header < run.size() && mark_babelstream(run, header) != Mark::table) ++header;
  const Log head = is_csv ? lines_before_csv(run) : run.slice(0, header + 1);
  const bool is_sum_off = check_babel_validation(run) || check_babel_validation(head);
  const auto single_rate = run.find("Bandwidth (Gi") ? run.find("Bandwidth (Gi") : run.find("Bandwidth (GB/s):");
  if (header == run.size() && !single_rate) run.cut_off(header, "BabelStream's table is missing");

  StreamSetup setup{"BabelStream"};
  place_babelstream(head, setup, contents);
  const std::string size = value_after(head, "Array size:");
  if (first_number(size) >= 1 && babel_factor(size)) setup.array_bytes = *first_number(size) * *babel_factor(size);
  if (single_rate && run.find("Runtime (seconds):")) return read_triad_only(run, *single_rate, setup, contents);

  std::vector<std::string> kernels;
  for (std::size_t at = header + 1; at < run.size(); ++at) {
    const std::string kernel = babel_kernel_at(run, header, at);
    if (kernel.empty()) continue;
    if (contains(kernels, kernel)) break;
    kernels.push_back(kernel);
    if (kernel == "dot" && is_sum_off) {
      contents.remark(run, at,
                      "Dot's sum missed its check, as rounding makes it with large arrays; Dot is left out.");
    } else {
      contents.read_row([&] { read_babel_row(run, header, at, setup, contents); });
    }
  }
  const bool lacks_triad = contains(kernels, "copy") && !contains(kernels, "triad");
  if (kernels.empty() || (lacks_triad && run.ends_file(header + kernels.size())))
    run.cut_off(run.size(), "BabelStream's table lacks rows");
}

}  // namespace

const TextFormat babelstream_format{mark_babelstream, read_babelstream};

}  // namespace hwlimits
