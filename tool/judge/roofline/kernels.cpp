#include "judge/roofline/kernels.hpp"

#include "judge/facts.hpp"
#include "judge/findings/rules.hpp"
#include "judge/spec/check.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

/// The roofs' own noise.
constexpr double tolerance = 1.03;

std::string place_of(const UserKernel& kernel, const Result& result) {
  const std::string device = replaced(lower_case(kernel.device), " ", "");
  const auto gpus = gpus_of(result);
  if (device == "cpu" || device == host || (device.empty() && (gpus.empty() || best_bandwidth(result, host))))
    return host;
  for (const auto& place : result.devices()) {
    if (device == place ||
        (device.size() > 3 &&
         replaced(lower_case(result.fact_text("gpu.name", place)), " ", "").find(device) != std::string::npos))
      return place;
  }
  const std::string number = replaced(replaced(device, "gpu", ""), ":", "");
  const auto index = number.empty() ? 0 : leading_integer(number).value_or(-1);
  if (index >= 0 && index < std::ssize(gpus) && number.find_first_not_of("0123456789") == std::string::npos)
    return gpus[index];
  auto known = result.devices();
  known.insert(known.begin(), "cpu");
  throw BadInput(R"({} has no device "{}"; it has {})", result.name, kernel.device, join(known, ", "));
}

/// The end of the roof's metric id.
std::string roof_name(const std::string& typed, bool on_gpu) {
  static const std::map<std::string, std::string> names{
      {"fp64", "fp64 f64 double dp 64 float64"},
      {"fp32", "fp32 f32 single float sp 32 float32"},
      {"fp16", "fp16 f16 half hp 16 float16"},
      {"matrix", "matrix tensor bf16 matrix.fp16 matrix.bf16 fp16matrix bf16matrix"}};
  for (const auto& [name, spellings] : names) {
    if (contains(split(spellings, ' '), replaced(lower_case(typed), " ", "")))
      return name != "matrix" ? name : on_gpu ? "matrix.fp16" : "matrix.bf16";
  }
  throw BadInput(R"("{}" is no precision; write fp64, fp32, fp16 or matrix)", typed);
}

std::string why_above(const PlacedKernel& placed, const Result& result) {
  const UserKernel& kernel = placed.kernel;
  if (kernel.flops / kernel.seconds > tolerance * placed.peak)
    return fmt::format("Above the {} peak: check the count of operations and the precision.", placed.precision);
  for (const auto& [level, id] : {std::pair{"L3", "l3.bandwidth.read"},
                                  {"L2", "l2.bandwidth.read"},
                                  {"L1", "l1.bandwidth.read"},
                                  {"L2", "gpu.bandwidth.l2"}}) {
    const Metric* cache = result.metric(id, placed.on);
    if (cache != nullptr && kernel.bytes / kernel.seconds <= cache->figure.value)
      return fmt::format("Above the memory's roof but under the {}'s: the data probably stays in a cache.", level);
  }
  return "Above the memory's roof: check the count of bytes and the time.";
}

PlacedKernel place(const UserKernel& kernel, const std::vector<Result>& machines) {
  const auto named = std::find_if(machines.begin(), machines.end(), [&](const Result& result) {
    return kernel.machine.empty() || result.name == kernel.machine;
  });
  if (named == machines.end()) throw BadInput(R"(no result is named "{}")", kernel.machine);
  const Result& result = *named;
  PlacedKernel placed{kernel, static_cast<std::size_t>(named - machines.begin()), place_of(kernel, result)};
  const bool on_gpu = placed.on != host;
  const auto peak_of = [&](const std::string& roof) {
    const Metric* metric = result.metric((on_gpu ? "gpu.flops." : "cpu.flops.") + roof, placed.on);
    return metric != nullptr ? metric->figure.value : 0;
  };
  placed.assumed = kernel.precision.empty();
  const bool could_be_double =
      !on_gpu && (peak_of("fp32") == 0 || kernel.flops / kernel.seconds <= tolerance * peak_of("fp64"));
  const std::string roof =
      placed.assumed ? (could_be_double ? "fp64" : "fp32") : roof_name(kernel.precision, on_gpu);
  placed.precision = roof == "matrix.fp16"   ? "FP16 matrix"
                     : roof == "matrix.bf16" ? "BF16 matrix"
                                             : replaced(roof, "fp", "FP");
  placed.peak = peak_of(roof);
  placed.bandwidth = best_bandwidth(result, placed.on).value_or(0);
  if (placed.peak <= 0 || placed.bandwidth <= 0) {
    throw BadInput("{} has no {} on {}, so there is no roof; measure it with `hwlimits run {}`", result.name,
                   placed.peak <= 0 ? placed.precision + " peak" : "memory bandwidth", placed.on,
                   on_gpu ? "gpu" : "cpu memory");
  }
  const double computing = kernel.flops / placed.peak;
  const double moving = kernel.bytes / placed.bandwidth;
  placed.share = std::max(computing, moving) / kernel.seconds;
  placed.bound = computing > moving ? "compute" : "memory";
  if (placed.share > tolerance) placed.flag = why_above(placed, result);
  return placed;
}

}  // namespace

std::vector<PlacedKernel> place_kernels(const std::vector<UserKernel>& kernels,
                                        const std::vector<Result>& machines) {
  std::vector<PlacedKernel> placed;
  for (const auto& kernel : kernels) {
    try {
      placed.push_back(place(kernel, machines));
    } catch (const BadInput& error) {
      throw BadInput("{}: {}", kernel.origin, error.what());
    }
  }
  return placed;
}

}  // namespace hwlimits
