// Intel's LINPACK for one machine, which solves HPL's problem with threads in place of ranks.
#include "importers/formats.hpp"
#include "importers/linpack.hpp"

namespace hwlimits {
namespace {

Mark mark_intel_linpack(const Log& log, std::size_t at) {
  return log.line(at).starts_with("Size LDA Align. Time(s) GFlops") ? Mark::table : Mark::none;
}

void read_intel_linpack(const Log& run, LogContents& contents) {
  const Log head = run.preamble(15);
  const auto threads = head.find("Number of threads:");
  const std::size_t width = run.words(0).size();
  std::vector<LinpackTest> tests;
  for (std::size_t at = 1; at < run.size() && !run.has(at, "Performance Summary"); ++at) {
    const auto cells = run.words(at);
    if (!is_integer(cells[0])) continue;
    contents.read_row([&] {
      if (cells.size() != width) run.garbled(at, "the row has other columns than its header");
      if (lower_case(cells.back()).starts_with("fail"))
        run.failed_test(at, "the solution failed the residual check, so its rate is void");
      const double order = run.number(at, cells[0]);
      tests.push_back({linpack_rate(run, at, order, cells[3], cells[4]), {{"order", order}, {"ranks", 1.0}}});
      if (const auto count = threads ? leading_integer(head.after(*threads, ":")) : std::nullopt)
        tests.back().conditions["threads"] = *count;
    });
  }
  if (tests.empty()) run.cut_off(run.size(), "LINPACK has finished no test");
  add_best_linpack("Intel LINPACK", "", tests, contents);
}

}  // namespace

const TextFormat intel_linpack_format{mark_intel_linpack, read_intel_linpack};

}  // namespace hwlimits
