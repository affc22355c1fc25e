#include "judge/roofline/roofline.hpp"

#include <algorithm>
#include <cmath>

#include "judge/spec/check.hpp"
#include "judge/trust.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The roofs' own noise.
constexpr double tolerance = 1.03;

bool is_lower_bound(const MeasuredRoof& line) { return line.metric->conditions.contains("lower_bound"); }

std::vector<MeasuredRoof> highest_figures(const Result& result, const Place& place, RoofKind kind,
                                          const Vocabulary& vocabulary) {
  std::vector<MeasuredRoof> roofs;
  for (const auto& metric : result.metrics) {
    if (metric.on != place || !(metric.figure.value > 0)) continue;
    const Roof& roof = vocabulary.spec_of(metric.id).roof;
    if (roof.kind != kind) continue;
    const auto same =
        std::find_if(roofs.begin(), roofs.end(), [&](const MeasuredRoof& one) { return one.roof == roof; });
    if (same == roofs.end()) {
      roofs.push_back({roof, &metric});
    } else if (metric.figure.value > same->metric->figure.value) {
      same->metric = &metric;
    }
  }
  std::stable_sort(roofs.begin(), roofs.end(), [](const MeasuredRoof& a, const MeasuredRoof& b) {
    return a.metric->figure.value < b.metric->figure.value;
  });
  return roofs;
}

/// 0 where it was not measured.
double memory_roof(const Result& result, const Place& place, const Vocabulary& vocabulary) {
  const auto roofs = roofs_of(result, place, RoofKind::memory, vocabulary);
  return roofs.empty() ? 0 : roofs.back().metric->figure.value;
}

Place place_of(const UserKernel& kernel, const Result& result, const Vocabulary& vocabulary) {
  const std::string device = replaced(lower_case(kernel.device), " ", "");
  const auto gpus = result.gpus();
  if (device == "cpu" || device == host.text() ||
      (device.empty() && (gpus.empty() || memory_roof(result, host, vocabulary) > 0)))
    return host;
  for (const auto& place : result.devices()) {
    if (device == place.text() ||
        (device.size() > 3 &&
         replaced(lower_case(result.fact_text("gpu.name", place)), " ", "").find(device) != std::string::npos))
      return place;
  }
  const std::string number = replaced(replaced(device, "gpu", ""), ":", "");
  const auto index = number.empty() ? 0 : leading_integer(number).value_or(-1);
  if (index >= 0 && index < std::ssize(gpus) && number.find_first_not_of("0123456789") == std::string::npos)
    return gpus[index];
  auto known = texts_of(result.devices());
  known.insert(known.begin(), "cpu");
  throw BadInput(R"({} has no device "{}"; it has {})", result.name, kernel.device, join(known, ", "));
}

/// Such as "FP64". Empty where the word names no type.
std::string number_type_named(const std::string& word) {
  const std::map<std::string, std::string> spellings{{"FP64", "fp64 f64 double dp 64 float64"},
                                                     {"FP32", "fp32 f32 single float sp 32 float32"},
                                                     {"FP16", "fp16 f16 half hp 16 float16"},
                                                     {"TF32", "tf32 tensorfloat32"},
                                                     {"BF16", "bf16 bfloat16"},
                                                     {"FP8", "fp8 f8 float8 e4m3 e5m2"},
                                                     {"INT8", "int8 i8"}};
  for (const auto& [name, words] : spellings) {
    if (contains(split(words, ' '), word)) return name;
  }
  return {};
}

/// The roof's name: that of one that was measured here, or one of the usual ones in any common spelling.
std::string roof_name(const std::string& typed, const std::vector<MeasuredRoof>& peaks, bool on_gpu) {
  const auto bare = [](const std::string& name) { return replaced(lower_case(name), " ", ""); };
  for (const auto& peak : peaks) {
    if (bare(peak.roof.name) == bare(typed)) return peak.roof.name;
  }
  std::string word = bare(typed);
  for (const char* mark : {".", "-", "_"}) word = replaced(word, mark, "");
  std::string type = number_type_named(word);
  if (type == "FP64" || type == "FP32" || type == "FP16") return type;

  // The other types exist only on matrix units.
  const std::string rest = replaced(replaced(word, "matrix", ""), "tensor", "");
  if (type.empty()) type = number_type_named(rest);
  if (rest.empty() && !word.empty()) type = "FP16";
  if (type.empty() || type == "FP32") {
    throw BadInput(R"("{}" is no precision; write fp64, fp32 or fp16, or for matrix units tf32, bf16, fp8, int8, )"
                   "matrix.fp64 or matrix.fp16",
                   typed);
  }
  if (type != "FP16" && type != "BF16") return type + " matrix";
  // The two run at one rate. A CPU has only BF16's roof, and an older result of a GPU only FP16's.
  const bool is_measured = std::any_of(
      peaks.begin(), peaks.end(), [&](const MeasuredRoof& peak) { return peak.roof.name == type + " matrix"; });
  if (is_measured) return type + " matrix";
  return on_gpu ? "FP16 matrix" : "BF16 matrix";
}

/// `most_flops` is what no code can beat.
std::string why_above(const PlacedKernel& placed, double most_flops, const Result& result,
                      const Vocabulary& vocabulary) {
  const UserKernel& kernel = placed.kernel;
  if (kernel.flops / kernel.seconds > tolerance * most_flops)
    return fmt::format("Above the {} peak: check the count of operations and the precision.", placed.precision);
  if (kernel.bytes / kernel.seconds <= tolerance * placed.bandwidth) return {};
  for (const auto& [roof, cache] : roofs_of(result, placed.on, RoofKind::cache, vocabulary)) {
    if (kernel.bytes / kernel.seconds <= cache->figure.value)
      return fmt::format("Above the memory's roof but under the {}'s: the data probably stays in a cache.",
                         roof.name);
  }
  return "Above the memory's roof: check the count of bytes and the time.";
}

/// So many threads get at most as many times what one core gets.
void narrow_to_threads(PlacedKernel& placed, const Result& result, const Vocabulary& vocabulary) {
  const double threads = placed.kernel.threads;
  if (placed.on != host) throw BadInput("threads are for the CPU; leave that cell empty for a GPU's kernel");
  const auto one_core = roofs_of(result, host, RoofKind::core_memory, vocabulary);
  const auto peaks = roofs_of(result, host, RoofKind::core_compute, vocabulary);
  const auto all_cores = roofs_of(result, host, RoofKind::compute, vocabulary);
  const auto named = [&](const std::vector<MeasuredRoof>& roofs, const std::string& name) {
    const auto found = std::ranges::find(roofs, name, [](const MeasuredRoof& one) { return one.roof.name; });
    return found == roofs.end() ? 0 : found->metric->figure.value;
  };
  // One core's roof is drawn for FP64 alone, and it has the same share of the others.
  const double share = named(peaks, "FP64") / named(all_cores, "FP64");
  if (one_core.empty() || !(share > 0 && std::isfinite(share)))
    throw BadInput(
        "{} has no figures of one core, which the column threads needs; measure them with `hwlimits run cpu "
        "memory`",
        result.name);
  placed.peak *= std::min(1.0, threads * share);
  placed.bandwidth = std::min(placed.bandwidth, threads * one_core.back().metric->figure.value);
  placed.kernel.remark =
      fmt::format("The roof is that of {}.", counted(static_cast<std::size_t>(threads), "thread"));
}

PlacedKernel place(const UserKernel& kernel, const std::vector<Result>& machines, const Vocabulary& vocabulary) {
  const auto named = std::find_if(machines.begin(), machines.end(), [&](const Result& result) {
    return kernel.machine.empty() || result.name == kernel.machine;
  });
  if (named == machines.end()) throw BadInput(R"(no result is named "{}")", kernel.machine);
  const Result& result = *named;
  PlacedKernel placed{kernel, static_cast<std::size_t>(named - machines.begin()),
                      place_of(kernel, result, vocabulary)};
  const bool on_gpu = placed.on != host;
  const auto peaks = highest_figures(result, placed.on, RoofKind::compute, vocabulary);
  const auto line_of = [&](const std::string& name) {
    return std::ranges::find(peaks, name, [](const MeasuredRoof& one) { return one.roof.name; });
  };
  const auto peak_of = [&](const std::string& name) {
    return line_of(name) != peaks.end() ? line_of(name)->metric->figure.value : 0;
  };
  placed.assumed = kernel.precision.empty();
  const bool could_be_double =
      !on_gpu && (peak_of("FP32") == 0 || kernel.flops / kernel.seconds <= tolerance * peak_of("FP64"));
  placed.precision = could_be_double ? "FP64" : "FP32";
  if (!placed.assumed) placed.precision = roof_name(kernel.precision, peaks, on_gpu);
  placed.peak = peak_of(placed.precision);
  placed.bandwidth = memory_roof(result, placed.on, vocabulary);
  if (placed.peak <= 0 || placed.bandwidth <= 0) {
    throw BadInput("{} has no {} on {}, so there is no roof; measure it with `hwlimits run {}`", result.name,
                   placed.peak <= 0 ? placed.precision + " peak" : "memory bandwidth", placed.on,
                   on_gpu ? "gpu" : "cpu memory");
  }
  if (kernel.threads > 0) narrow_to_threads(placed, result, vocabulary);
  const MeasuredRoof& line = *line_of(placed.precision);
  double most_flops = placed.peak;
  if (is_lower_bound(line)) {
    most_flops = placed.peak = HUGE_VAL;
    placed.kernel.remark = trim(placed.kernel.remark + " The peak is not known, so only the memory's roof counts.");
  } else if (line.is_library_rate()) {
    most_flops = line.metric->limit.value_or(HUGE_VAL);
    placed.kernel.remark =
        trim(kernel.remark + " The roof is the library's GEMM, since the peak was not measured.");
  }
  const double computing = kernel.flops / placed.peak;
  const double moving = kernel.bytes / placed.bandwidth;
  placed.share = std::max(computing, moving) / kernel.seconds;
  placed.bound = computing > moving ? "compute" : "memory";
  if (is_lower_bound(line) && kernel.flops / line.metric->figure.value > moving) placed.bound = "unknown";
  placed.flag = why_above(placed, most_flops, result, vocabulary);
  return placed;
}

}  // namespace

std::vector<PlacedKernel> place_kernels(const std::vector<UserKernel>& kernels, const std::vector<Result>& machines,
                                        const Vocabulary& vocabulary) {
  std::vector<PlacedKernel> placed;
  for (const auto& kernel : kernels) {
    try {
      placed.push_back(place(kernel, machines, vocabulary));
    } catch (const BadInput& error) {
      throw BadInput("{}: {}", kernel.origin, error.what());
    }
  }
  return placed;
}

std::vector<MeasuredRoof> roofs_of(const Result& result, const Place& place, RoofKind kind,
                                   const Vocabulary& vocabulary) {
  auto roofs = highest_figures(result, place, kind, vocabulary);
  std::erase_if(roofs, is_lower_bound);
  return roofs;
}

}  // namespace hwlimits
