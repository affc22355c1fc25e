// McCalpin's STREAM, in C and in Fortran, with OpenMP, with MPI or with neither.
#include <array>

#include "importers/formats.hpp"
#include "importers/stream_table.hpp"

namespace hwlimits {
namespace {

Mark mark_stream(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  if (line.starts_with("Function") && log.has(at, "Rate") && log.has(at, "B/s")) return Mark::table;
  if (log.has(at, "STREAM version")) return Mark::title;
  return mentions(line, "bytes per array element|bytes per DOUBLE") ? Mark::setup : Mark::none;
}

struct StreamHeader {
  explicit StreamHeader(const Log& head) {
    double width = 8;
    double threads_heard = 0;
    for (std::size_t at = 0; at < head.size(); ++at) {
      const std::string_view line = head.line(at);
      const auto value = first_number(head.after(at, "="));
      if (mentions(line, "bytes per "))
        width = first_number(head.after(at, " uses ") + head.after(at, "Assuming ")).value_or(8);
      if (line.starts_with("Array size =") || line.starts_with("Total Aggregate Array size =")) elements = value;
      if (line.starts_with("Number of Threads")) threads = value;
      if (line.starts_with("Printing one line per active thread")) ++threads_heard;
      if (line.starts_with("Data is distributed across")) ranks = first_number(head.after(at, "across"));
      if (line.starts_with("Number of processors")) std::tie(ranks, is_size_of_one_rank) = std::pair(value, true);
      is_mpi = is_mpi || ranks || mentions(line, "MPI rank|Total Aggregate");
    }
    if (!threads && threads_heard > 0) threads = threads_heard;
    // The lines on threads stand between these two, and only a build with OpenMP prints them.
    const bool is_whole = elements && (head.find("granularity/precision") || head.find("Each test below"));
    if (!threads && is_whole && !is_mpi) threads = 1;
    if (elements > 0) array_bytes = *elements * width * (is_size_of_one_rank ? ranks.value_or(1) : 1);
  }

  std::optional<double> elements;
  std::optional<double> array_bytes;
  std::optional<double> threads;
  std::optional<double> ranks;
  bool is_mpi = false;
  /// As in the Fortran version.
  bool is_size_of_one_rank = false;
};

/// For a table without McCalpin's header: an excerpt, or a port's.
void place_bare_stream_table(const Log& head, StreamSetup& setup, LogContents& contents) {
  const Log above = head.preamble(20);
  const bool is_hip = above.find("implementation in HIP").has_value();
  if (is_hip || above.find("implementation in CUDA")) {
    const auto selected = above.find("Device Selected");
    const std::string index = selected ? above.after(*selected, "Selected") : "0";
    const std::string name = selected ? replaced(above.after(*selected, ":"), "\"", "") : "";
    setup.place = contents.add_card(gpu_at(leading_integer(index).value_or(0), is_hip ? "AMD" : name), name);
    setup.stem = "gpu.bandwidth.";
  } else if (contents.ran_on != RanOn::unknown) {
    setup.stem = contents.ran_on == RanOn::gpu ? "gpu.bandwidth." : "ram.bandwidth.";
  } else {
    contents.remark(head, 0,
                    "STREAM's header is not whole, so the log does not say what ran, and its figures keep STREAM's "
                    "names. If it ran on all cores, give --on cpu.");
  }
}

StreamSetup stream_setup_of(const Log& head, LogContents& contents) {
  const StreamHeader header(head);
  StreamSetup setup{"STREAM", header.array_bytes};
  if (header.is_mpi && header.ranks != 1) {
    if (header.ranks) setup.conditions["ranks"] = *header.ranks;
    if (header.threads) setup.conditions["threads_per_rank"] = *header.threads;
    contents.remark(
        head, 0, "STREAM's rates are the sums of all MPI ranks, on any number of nodes, so they keep its names.");
    return setup;
  }
  setup.threads = header.is_mpi ? header.threads.value_or(1) : header.threads;
  if (setup.threads) {
    setup.stem = setup.threads == 1 ? "ram.core_bandwidth." : "ram.bandwidth.";
  } else {
    place_bare_stream_table(head, setup, contents);
  }
  return setup;
}

/// Early versions have other words for the same four kernels.
std::string stream_kernel_of(std::string_view line) {
  constexpr std::array<std::pair<const char*, const char*>, 8> labels{{{"Copy", "copy"},
                                                                       {"Scale", "scale"},
                                                                       {"Add", "add"},
                                                                       {"Triad", "triad"},
                                                                       {"Assignment", "copy"},
                                                                       {"Scaling", "scale"},
                                                                       {"Summing", "add"},
                                                                       {"SAXPYing", "triad"}}};
  const std::string label = trim(line.substr(0, line.find(':')));
  for (const auto& [printed, kernel] : labels) {
    if (label == printed && contains(line, ':')) return kernel;
  }
  return "";
}

void require_stream_validated(const Log& lines) {
  if (const auto at = lines.find("Failed Validation"))
    lines.fail(*at, "the tool's own validation failed, so its figures are void");
}

double stream_unit_at(const Log& run, std::size_t header) {
  if (run.has(header, "iB/s")) return static_cast<double>(run.has(header, "GiB/s") ? GiB : MiB);
  return run.has(header, "GB/s") ? 1e9 : 1e6;
}

/// Each copy had only its share of the memory, and they need not have overlapped throughout. So neither one rate
/// nor their sum is a limit.
void read_stream_copies(const Log& lines, LogContents& contents) {
  require_stream_validated(lines);
  const char* cause = "several copies of STREAM ran at once and mixed their lines";
  std::map<std::string, double> best;
  double factor = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (mark_stream(lines, at) == Mark::table) factor = stream_unit_at(lines, at);
    const std::string kernel = stream_kernel_of(lines.line(at));
    const auto cells = split(lines.after(at, ":"), ' ');
    if (!kernel.empty() && cells.size() == 4 &&
        std::ranges::all_of(cells, [](const auto& cell) { return number_of(cell) > 0; }))
      best[kernel] = std::max(best[kernel], *number_of(cells[0]) * factor);
  }
  if (best.empty()) lines.failed_test(0, cause);
  for (const auto& [kernel, rate] : best)
    contents.add("STREAM", "fastest_copy." + kernel, unit::bandwidth, rate, "best");
  contents.remark(
      lines, 0,
      fmt::format(
          "{}, so only the fastest copy's rates are kept, under STREAM's names. Run one copy, built with OpenMP.",
          cause));
}

void read_stream(const Log& run, LogContents& contents) {
  // HPC Challenge prints one rank's table, and its summary has the figures.
  if (run.find("STREAM section")) return;
  require_stream_validated(run);
  std::size_t header = 0;
  while (header < run.size() && mark_stream(run, header) != Mark::table) ++header;
  if (header == run.size()) run.cut_off(header, "STREAM's table is missing");
  const StreamSetup setup = stream_setup_of(run.slice(0, header + 1), contents);
  const double factor = stream_unit_at(run, header);

  std::size_t decimals = 0;
  std::string kernel;
  for (std::size_t at = header + 1; at < run.size() && kernel != "triad"; ++at) {
    kernel = stream_kernel_of(run.line(at));
    if (kernel.empty()) continue;
    contents.read_row([&] {
      const auto cells = split(run.after(at, ":"), ' ');
      if (cells.size() != 4) run.garbled(at, "STREAM's rows have four numbers");
      run.decimal(at, cells[3], decimals);
      decimals = decimals_of(cells[3]);
      const double rate = run.number(at, cells[0]) * factor;
      check_stream_rate(run, at, setup, kernel, rate, cells[2]);
      add_stream_kernel(setup, kernel, rate, contents);
    });
  }
  if (kernel == "triad") return;
  if (!run.find("Solution Validates")) run.cut_off(run.size(), "STREAM's row for Triad is missing");
  contents.remark(run, header, "STREAM's table has no row for Triad.");
}

}  // namespace

const TextFormat stream_format{mark_stream, read_stream, read_stream_copies};

}  // namespace hwlimits
