// HPL, the High-Performance Linpack, from Netlib's 1.0 on and in the vendors' builds.
#include "importers/formats.hpp"
#include "importers/linpack.hpp"

namespace hwlimits {
namespace {

bool is_hpl_header(const Log& log, std::size_t at) { return log.has(at, "T/V N NB P Q Time"); }

/// "WR11C2R4 10000 192 2 2 12.34 5.403e+01", where W stands for wall time and R or C for the ranks' order.
bool is_hpl_row(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  if (!line.starts_with("WR") && !line.starts_with("WC") && !line.starts_with("W0") && !line.starts_with("W1"))
    return false;
  const auto words = log.words(at);
  return words.size() > 1 && words[0].size() > 2 && is_digit(words[0][2]) && is_digit(words[1][0]);
}

Mark mark_hpl(const Log& log, std::size_t at) {
  if (log.line(at).starts_with("HPLinpack ") && log.has(at, "High-Performance")) return Mark::title;
  // Lines on its settings start with that name too, but only the title has a version.
  if (log.line(at).starts_with("HPL-NVIDIA ") && first_number(log.after(at, "HPL-NVIDIA "))) return Mark::title;
  return is_hpl_header(log, at) || (is_hpl_row(log, at) && log.words(at).size() >= 7) ? Mark::section : Mark::none;
}

/// The tool's name for a figure that is not the CPUs' in double precision; else empty.
std::string hpl_variant_of(const Log& run, RanOn ran_on) {
  // A vendor's own banner may stand above HPL's.
  const Log banner = run.preamble(6);
  const auto says = [&](const char* signs) {
    const auto parts = split(signs, '|');
    return std::any_of(parts.begin(), parts.end(),
                       [&](const auto& sign) { return banner.find(sign) || run.find(sign); });
  };
  if (says("HPL-AI|HPL_AI|HPL-MxP")) return "mixed_precision_flops";
  // NVIDIA's build for its Grace CPU has the same title, and calls NVPL.
  const bool is_on_gpus = says("per GPU|GF_per|rocHPL|HPL-GPU|GPU Binding|DGEMM_SPLIT|Local matrix size") ||
                          (says("HPL-NVIDIA") && !says("NVPL") && ran_on != RanOn::cpu);
  return is_on_gpus || ran_on == RanOn::gpu ? "gpu_flops" : "";
}

LinpackTest read_hpl_test(const Log& lines, LogContents& contents) {
  const auto cells = lines.words(0);
  if (cells.size() < 7) lines.garbled(0, "HPL's rows have seven columns");
  const auto number = [&](std::size_t column) { return lines.number(0, cells[column]); };
  // A cut rate may still fit a very short time.
  if (lines.stops_within(0) && cells.size() == 7 && cells[6].find('e') + 4 != cells[6].size())
    lines.cut_off(0, "the last row is not whole");
  const double rate = linpack_rate(lines, 0, number(1), cells[5], cells[6]);
  bool is_checked = false;
  for (std::size_t at = 1; at < lines.size(); ++at) {
    if (!mentions(lines.line(at), "Ax-b|Residual Check")) continue;
    if (lines.has(at, "FAILED"))
      lines.failed_test(at, "the solution failed HPL's residual check, so its rate is void");
    is_checked = is_checked || lines.has(at, "PASSED");
  }
  if (!is_checked) contents.remark(lines, 0, "the log shows no residual check for this test of HPL.");
  return {rate,
          {{"order", number(1)},
           {"block", number(2)},
           {"grid", cells[3] + " x " + cells[4]},
           {"ranks", number(3) * number(4)}}};
}

void read_hpl(const Log& run, LogContents& contents) {
  std::vector<std::size_t> rows;
  for (std::size_t at = 0; at < run.size(); ++at) {
    if (is_hpl_row(run, at)) rows.push_back(at);
  }
  if (rows.empty()) {
    // HPC Challenge and NVIDIA's build print a title long before the tests.
    if (run.find("Begin of ") || run.preamble(15).find("HPC Challenge") ||
        (run.size() < 6 && !run.ends_file(run.size() - 1)))
      return;
    run.cut_off(run.size(), "HPL has finished no test");
  }
  rows.push_back(run.size());
  std::vector<LinpackTest> tests;
  for (std::size_t i = 0; i + 1 < rows.size(); ++i)
    contents.read_part("test", [&] { tests.push_back(read_hpl_test(run.slice(rows[i], rows[i + 1]), contents)); });
  const auto is_spread = [](const LinpackTest& test) { return number_in(test.conditions, "ranks") > 1; };
  if (std::any_of(tests.begin(), tests.end(), is_spread))
    contents.remark(run, rows.front(),
                    "HPL's rate is the sum of all its ranks, and the log does not say on how many nodes they ran.");
  add_best_linpack("HPL", hpl_variant_of(run, contents.ran_on), tests, contents);
}

}  // namespace

const TextFormat hpl_format{mark_hpl, read_hpl};

}  // namespace hwlimits
