#include "judge/offload/offload.hpp"

#include <array>
#include <cmath>

#include "judge/facts.hpp"
#include "judge/spec/check.hpp"
#include "judge/trust.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The fastest of main memory's streaming operations.
std::optional<double> best_bandwidth(const Result& result, const Place& place) {
  std::optional<double> best;
  for (const std::string operation : {"read", "write", "copy", "triad"}) {
    const Metric* metric = result.metric((place == host ? "ram.bandwidth." : "gpu.bandwidth.") + operation, place);
    if (metric != nullptr && metric->figure.value > best.value_or(0)) best = metric->figure.value;
  }
  return best;
}

/// One place's figures. A lookup that fails throws Skip with the missing name.
struct Limits {
  const Result& result;
  Place place;

  std::optional<double> find(const std::string& id) const {
    const Metric* metric = result.metric(id, place);
    return metric != nullptr && (metric->figure.value > 0 || metric->unit == unit::number)
               ? std::optional(metric->figure.value)
               : std::nullopt;
  }

  double need(const std::string& id) const {
    if (const auto value = find(id)) return *value;
    throw Skip("{}", id);
  }

  double memory_rate() const {
    const auto best = best_bandwidth(result, place);
    return best ? *best : need(place == host ? "ram.bandwidth.triad" : "gpu.bandwidth.triad");
  }

  double copy_seconds(CurveId copies, const char* latency, double bytes) const {
    if (bytes == 0) return 0;
    const Curve* curve = result.curve(copies, place);
    std::optional<Point> below;
    for (const auto& point : curve != nullptr ? curve->points : std::vector<Point>{}) {
      if (!(point.x > 0 && point.figure.value > 0)) continue;
      const double seconds = point.x / point.figure.value;
      if (point.x >= bytes && !below) return seconds;
      if (point.x >= bytes)
        return std::lerp(below->x / below->figure.value, seconds, (bytes - below->x) / (point.x - below->x));
      below = point;
    }
    return below ? bytes / below->figure.value : find(latency).value_or(0) + bytes / need(copies.text());
  }
};

Bound kernel_bound(const char* mode, double computing, double moving) {
  const double seconds = std::max(computing, moving);
  return {.mode = mode, .kernel = seconds, .total = seconds, .limit = computing >= moving ? "compute" : "memory"};
}

Bound cpu_bound(const Result& result, const Job& job) {
  const Limits cpu{result, host};
  double peak = job.flops > 0 ? cpu.need(job.precision == "fp64" ? "cpu.flops.fp64" : "cpu.flops.fp32") : 1;
  if (job.is_matrix_product && job.precision == "fp16")
    peak = std::max(peak, cpu.find("cpu.flops.matrix.bf16").value_or(0));
  double rate = job.moved_bytes() > 0 ? cpu.memory_rate() : 1;
  for (const std::string level : {"l1", "l2", "l3"}) {
    const double copies = level == "l3" ? 1 : result.fact_number("cpu.cores").value_or(1);
    if (job.bytes() <= copies * cpu.find(level + ".size").value_or(0))
      rate = std::max(rate, cpu.find(level + ".bandwidth.read").value_or(0));
  }
  return kernel_bound("cpu", job.flops / peak, job.moved_bytes() / rate);
}

Bound with_copies(Bound bound, const Limits& gpu, const Job& job, const std::string& kind) {
  bound.mode = kind;
  bound.copy_in = gpu.copy_seconds(kind == "pinned" ? CurveId("gpu.h2d.pinned") : CurveId("gpu.h2d.pageable"),
                                   "gpu.h2d.latency", job.bytes_in);
  bound.copy_out = gpu.copy_seconds(kind == "pinned" ? CurveId("gpu.d2h.pinned") : CurveId("gpu.d2h.pageable"),
                                    "gpu.d2h.latency", job.bytes_out);
  bound.total += bound.copy_in + bound.copy_out;
  if (bound.copy_in + bound.copy_out > std::max(bound.launch, bound.kernel)) bound.limit = "copy";
  return bound;
}

/// Both directions at once, as far as the card can.
double duplex_seconds(const Bound& pinned, const Limits& gpu, const Job& job) {
  const double in_turn = pinned.copy_in + pinned.copy_out;
  const auto duplex = gpu.find("gpu.duplex");
  return duplex ? std::min(in_turn, std::max({pinned.copy_in, pinned.copy_out, job.bytes() / *duplex})) : in_turn;
}

std::vector<Bound> gpu_bounds(const Limits& gpu, const Job& job) {
  double peak = job.flops > 0 ? gpu.need("gpu.flops." + job.precision) : 1;
  if (job.is_matrix_product) {
    // A real product may beat a roof that is only a lower bound.
    for (const char* kind : {"gpu.flops.matrix.", "gpu.gemm."})
      peak = std::max(peak, gpu.find(kind + job.precision).value_or(0));
  }
  Bound resident =
      kernel_bound("resident", job.flops / peak, job.moved_bytes() > 0 ? job.moved_bytes() / gpu.memory_rate() : 0);
  // Later launches are queued while earlier kernels run.
  const double first = gpu.need("gpu.launch.sync");
  resident.launch =
      first + std::max(0.0, (job.launches - 1) * gpu.find("gpu.launch.queued").value_or(first) - resident.kernel);
  resident.total += resident.launch;
  if (resident.launch > resident.kernel) resident.limit = "launch";

  std::vector<Bound> bounds;
  if (gpu.find("gpu.h2d.pageable") && gpu.find("gpu.d2h.pageable"))
    bounds.push_back(with_copies(resident, gpu, job, "pageable"));
  bounds.push_back(with_copies(resident, gpu, job, "pinned"));
  if (const auto overlap = gpu.find("gpu.overlap")) {
    Bound piped = bounds.back();
    const double copying = duplex_seconds(piped, gpu, job);
    piped.mode = "overlapped";
    piped.total = resident.total + copying - std::clamp(*overlap, 0.0, 1.0) * std::min(copying, resident.kernel);
    piped.limit = copying > std::max(resident.launch, resident.kernel) ? "copy" : resident.limit;
    bounds.push_back(piped);
  }
  bounds.push_back(resident);
  return bounds;
}

const Bound* find_mode(const std::vector<Bound>& bounds, std::string_view mode) {
  const auto found =
      std::find_if(bounds.begin(), bounds.end(), [&](const Bound& bound) { return bound.mode == mode; });
  return found == bounds.end() ? nullptr : &*found;
}

/// Downwards from the largest job that the card holds, for as long as the card wins.
std::optional<double> break_even(const Limits& gpu, const Result& cpu, const JobFamily& family, double size) {
  const auto wins = [&](double at) {
    const DeviceBounds device{.place = {}, .name = {}, .bounds = gpu_bounds(gpu, family(at))};
    return device.best()->total < cpu_bound(cpu, family(at)).total;
  };
  const double memory = gpu.result.fact_number("gpu.memory", gpu.place).value_or(64.0 * GiB);
  double at = size;
  for (int doublings = 0; doublings < 60 && family(2 * at).bytes() <= memory; ++doublings) at *= 2;
  if (!wins(at)) return {};
  constexpr double step = 1.01;
  for (int steps = 0; steps < 20'000 && wins(at / step); ++steps) at /= step;
  return at;
}

std::optional<std::pair<double, double>> real_runs(const Limits& gpu) {
  std::vector<double> ratios;
  for (const auto& curve : gpu.result.curves) {
    const auto intensity = number_in(curve.conditions, "flop_per_byte_in");
    if (curve.on != gpu.place || !intensity) continue;
    for (const auto& point : curve.points) {
      const auto bounds = gpu_bounds(gpu, {point.x, point.x, *intensity * point.x});
      if (const Bound* bound = find_mode(bounds, text_in(curve.conditions, "memory")))
        ratios.push_back(point.figure.value / bound->total);
    }
  }
  if (ratios.empty()) return {};
  return std::pair(*std::min_element(ratios.begin(), ratios.end()),
                   *std::max_element(ratios.begin(), ratios.end()));
}

DeviceBounds plan_device(const Limits& gpu, const Result& cpu, const Offload& plan, const JobFamily& family,
                         double size) {
  const Job& job = plan.job;
  DeviceBounds device{gpu.place, gpu.result.fact_text("gpu.name", gpu.place),
                      gpu.result.fact_text("gpu.kind", gpu.place) == "cpu"};
  try {
    device.bounds = gpu_bounds(gpu, job);
    for (const char* mode : {"pageable", "pinned"}) {
      if (const Bound* bound = find_mode(device.bounds, mode))
        device.link_seconds[mode] =
            bound->mode == "pinned" ? duplex_seconds(*bound, gpu, job) : bound->copy_in + bound->copy_out;
    }
    if (const auto memory = gpu.result.fact_number("gpu.memory", gpu.place); memory && job.bytes() > *memory)
      device.remarks.push_back(fmt::format("The data exceeds the card's {}, so it must go through in pieces.",
                                           format_quantity(*memory, unit::bytes)));
    if (plan.cpu) {
      const Bound& pinned = *find_mode(device.bounds, "pinned");
      const double gain = plan.cpu->total - device.bounds.back().total;
      if (gain > 0) device.reuses = std::max(1.0, std::ceil((pinned.copy_in + pinned.copy_out) / gain));
      device.break_even = break_even(gpu, cpu, family, size);
    }
    device.real_runs = real_runs(gpu);
  } catch (const Skip& missing) {
    if (device.bounds.empty())
      device.remarks.push_back(fmt::format("No bound: the result lacks {}.", missing.what()));
  }
  return device;
}

}  // namespace

const Bound* DeviceBounds::best() const {
  const Bound* best = nullptr;
  for (const auto& bound : bounds) {
    if (bound.mode != "resident" && (best == nullptr || bound.total < best->total)) best = &bound;
  }
  return best;
}

JobFamily preset_family(const std::string& kernel, const Job& like) {
  /// Values in, values out and operations.
  using Counts = std::array<double, 3>;
  static const std::map<std::string, Counts (*)(double)> presets{
      {"axpy",
       [](double n) {
         return Counts{2 * n, n, 2 * n};
       }},
      {"gemm",
       [](double n) {
         return Counts{2 * n * n, n * n, 2 * n * n * n};
       }},
      {"fft",
       [](double n) {
         return Counts{2 * n, 2 * n, 5 * n * std::log2(std::max(n, 1.0))};
       }},
      {"stencil",
       [](double n) {
         return Counts{n * n * n, n * n * n, 8 * n * n * n};
       }},
      {"nbody", [](double n) {
         return Counts{4 * n, 3 * n, 20 * n * n};
       }}};
  if (!presets.contains(kernel))
    throw BadInput(R"(--kernel: there is no preset "{}"; choose axpy, gemm, fft, stencil or nbody)", kernel);
  const double width = std::map<std::string, double>{{"fp64", 8}, {"fp32", 4}, {"fp16", 2}}.at(like.precision);
  return [=, count = presets.at(kernel)](double size) {
    const Counts counts = count(size);
    return Job{width * counts[0], width * counts[1], counts[2], like.launches, like.precision, kernel == "gemm"};
  };
}

JobFamily scaled_family(const Job& job) {
  return [job](double size) {
    Job scaled{size * job.bytes_in, size * job.bytes_out, size * job.flops, job.launches, job.precision};
    if (job.traffic) scaled.traffic = size * *job.traffic;
    return scaled;
  };
}

JobFamily iterated_family(const JobFamily& family, double iterations) {
  return [=](double size) {
    Job job = family(size);
    job.traffic = iterations * job.moved_bytes();
    job.flops *= iterations;
    job.launches *= iterations;
    return job;
  };
}

Offload plan_offload(const OffloadMachines& machines, const JobFamily& family, double size) {
  const Result& result = machines.gpus;
  Offload plan{.job = family(size), .cpu = {}, .devices = {}, .remarks = {}};
  if (!(plan.job.flops + plan.job.bytes() + plan.job.moved_bytes() + plan.job.launches <= 1e30))
    throw BadInput("the job is too large to be real; check its size");
  try {
    plan.cpu = cpu_bound(machines.cpu, plan.job);
  } catch (const Skip& missing) {
    plan.remarks.push_back(fmt::format(
        "No bound for the CPU: the result lacks {}, which `hwlimits run cpu memory` measures.", missing.what()));
  }
  auto places = result.gpus();
  if (places.empty()) plan.remarks.emplace_back("This result has no GPU, so only the CPU's bound applies.");
  for (const auto& place : result.devices()) {
    if (!contains(places, place)) places.push_back(place);
  }
  if (!machines.devices.empty()) places = machines.devices;
  for (const auto& place : places)
    plan.devices.push_back(plan_device({result, place}, machines.cpu, plan, family, size));
  if (&machines.cpu != &result) {
    plan.remarks.push_back(
        fmt::format("The CPU is that of {}. The cards, their links and their copies are as in {}.",
                    machines.cpu.name, result.name));
  }
  if (!plan.cpu && std::all_of(plan.devices.begin(), plan.devices.end(),
                               [](const DeviceBounds& device) { return device.bounds.empty(); }))
    throw BadInput(
        "{} lacks the peak and bandwidth figures for a bound; measure them with `hwlimits run cpu memory gpu`",
        result.name);
  return plan;
}

}  // namespace hwlimits
