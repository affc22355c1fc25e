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

/// Reads a time off a curve of rates against size. Nothing is quicker than its first point.
double seconds_on(const std::vector<Point>& points, double size) {
  const auto seconds_at = [](const Point& point) { return point.x / point.figure.value; };
  const auto above = std::ranges::find_if(points, [&](const Point& point) { return point.x >= size; });
  if (above == points.begin()) return seconds_at(*above);
  const Point& below = *(above - 1);
  if (above == points.end()) return size / below.figure.value;
  return std::lerp(seconds_at(below), seconds_at(*above), (size - below.x) / (above->x - below.x));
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

  /// The points of a curve of rates that can be divided by.
  std::vector<Point> points_of(CurveId id) const {
    const Curve* curve = result.curve(id, place);
    auto points = curve != nullptr ? curve->points : std::vector<Point>{};
    std::erase_if(points, [](const Point& point) { return !(point.x > 0 && point.figure.value > 0); });
    return points;
  }

  double copy_seconds(CurveId copies, const char* latency, double bytes) const {
    if (bytes == 0) return 0;
    const auto points = points_of(copies);
    return points.empty() ? find(latency).value_or(0) + bytes / need(copies.text()) : seconds_on(points, bytes);
  }

  /// The share of its curve's top rate that a kernel of that size gets; 1 without the curve.
  double filled_share(CurveId id, double size) const {
    const auto points = points_of(id);
    if (points.empty() || size <= 0 || size >= points.back().x) return 1;
    // The sweep's kernel is not the peak's, so only its shape counts.
    return std::min(1.0, size / seconds_on(points, size) / points.back().figure.value);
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

/// At the card's peaks, whatever the job's size.
Bound peak_bound(const Limits& gpu, const Job& job) {
  double peak = job.flops > 0 ? gpu.need("gpu.flops." + job.precision) : 1;
  if (job.is_matrix_product) {
    // A real product may beat a roof that is only a lower bound.
    for (const char* kind : {"gpu.flops.matrix.", "gpu.gemm."})
      peak = std::max(peak, gpu.find(kind + job.precision).value_or(0));
  }
  return kernel_bound("resident", job.flops / peak,
                      job.moved_bytes() > 0 ? job.moved_bytes() / gpu.memory_rate() : 0);
}

/// What the job's launches take in a long queue, by the curve of bandwidth against size.
double queue_seconds(const Limits& gpu, const Job& job) {
  if (job.moved_bytes() == 0) return 0;
  return job.moved_bytes() / gpu.memory_rate() /
         gpu.filled_share("gpu.fill.bandwidth", job.moved_bytes() / job.launches);
}

Bound resident_bound(const Limits& gpu, const Job& job) {
  const double first = gpu.need("gpu.launch.sync");
  const double queued = gpu.find("gpu.launch.queued").value_or(first);
  Job arithmetic = job;
  arithmetic.traffic = 0;
  const double computing =
      peak_bound(gpu, arithmetic).kernel / gpu.filled_share("gpu.fill.flops", job.threads.value_or(0));
  // A time on the curve includes a queued launch, which has its own column.
  const double in_queue = queue_seconds(gpu, job);
  const double moving =
      std::max(job.moved_bytes() > 0 ? job.moved_bytes() / gpu.memory_rate() : 0, in_queue - job.launches * queued);
  Bound bound = kernel_bound("resident", computing, moving);
  // Later launches are queued while earlier kernels run.
  const double later = job.launches - 1;
  bound.launch =
      first + std::max({0.0, later * queued - bound.kernel, later / job.launches * (in_queue - bound.kernel)});
  bound.total += bound.launch;
  if (bound.launch > bound.kernel) bound.limit = "launch";
  return bound;
}

/// Pages move when they are touched, and the kernel waits for them.
void add_managed(std::vector<Bound>& bounds, Bound bound, const Limits& gpu, const Job& job) {
  const auto to_card = gpu.find("gpu.managed.h2d");
  const auto to_host = gpu.find("gpu.managed.d2h");
  if (!to_card || !to_host) return;
  bound.mode = "managed";
  bound.copy_in = job.bytes_in / *to_card;
  bound.copy_out = job.bytes_out / *to_host;
  bound.total = bound.launch + std::max(bound.copy_in, bound.kernel) + bound.copy_out;
  if (bound.copy_in + bound.copy_out > std::max(bound.launch, bound.kernel)) bound.limit = "copy";
  bounds.push_back(bound);
}

/// Every byte that the kernels move crosses the link, in the proportion of those in to those out.
void add_in_place(std::vector<Bound>& bounds, Bound bound, const Limits& gpu, const Job& job) {
  const auto reads = gpu.find("gpu.zero_copy.read");
  const auto writes = gpu.find("gpu.zero_copy.write");
  if (!reads || !writes || job.bytes() == 0) return;
  const double crossing =
      job.moved_bytes() / job.bytes() * std::max(job.bytes_in / *reads, job.bytes_out / *writes);
  if (crossing > std::max(bound.launch, bound.kernel)) bound.limit = "link";
  bound.mode = "in_place";
  bound.kernel = std::max(bound.kernel, crossing);
  bound.total = bound.launch + bound.kernel;
  bounds.push_back(bound);
}

std::vector<Bound> gpu_bounds(const Limits& gpu, const Job& job) {
  const Bound resident = resident_bound(gpu, job);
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
  add_managed(bounds, resident, gpu, job);
  add_in_place(bounds, resident, gpu, job);
  bounds.push_back(resident);
  return bounds;
}

const Bound* find_mode(const std::vector<Bound>& bounds, std::string_view mode) {
  const auto found =
      std::find_if(bounds.begin(), bounds.end(), [&](const Bound& bound) { return bound.mode == mode; });
  return found == bounds.end() ? nullptr : &*found;
}

double best_seconds(const Limits& gpu, const Job& job) {
  return DeviceBounds{.place = {}, .name = {}, .bounds = gpu_bounds(gpu, job)}.best()->total;
}

std::optional<LaunchSize> launch_size(const Limits& gpu, const Job& job) {
  const auto fill_bytes = gpu.find("gpu.fill.bytes");
  const double at_peak = peak_bound(gpu, job).kernel;
  if (!fill_bytes || at_peak == 0) return {};
  const JobFamily times = scaled_family(job);
  // A kernel hides its launch as well as a copy kernel that lasts as long, whatever its own work is.
  const double as_bytes = at_peak / job.launches * gpu.memory_rate();
  const double to_hide_launch = *fill_bytes / as_bytes;
  const double to_fill_units = job.threads ? gpu.find("gpu.fill.threads").value_or(0) / *job.threads : 0;
  const double least = std::max(to_hide_launch, to_fill_units);
  const double batch = std::ceil(least);
  const double kernel = resident_bound(gpu, job).kernel;
  const double launches = job.launches * gpu.find("gpu.launch.queued").value_or(0);
  const double share =
      std::min(at_peak / std::max(kernel, launches), gpu.filled_share("gpu.fill.bandwidth", as_bytes));
  return LaunchSize{.share_of_peak = share,
                    .batch = batch,
                    .seconds_each = best_seconds(gpu, times(batch)) / batch,
                    .least = times(least / job.launches),
                    .most = times(std::max(least / job.launches, longest_launch_seconds / at_peak)),
                    .fewest_launches = std::ceil(kernel / longest_launch_seconds)};
}

/// Downwards from the largest job that the card holds, for as long as the card wins.
std::optional<double> break_even(const Limits& gpu, const Result& cpu, const JobFamily& family, double size) {
  const auto wins = [&](double at) { return best_seconds(gpu, family(at)) < cpu_bound(cpu, family(at)).total; };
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
    device.launch_size = launch_size(gpu, job);
    if (gpu.points_of("gpu.fill.bandwidth").empty())
      device.remarks.emplace_back("The result lacks gpu-fill, so even a small kernel is given the peaks.");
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
    if (bound.mode != "resident" && bound.mode != "in_place" && (best == nullptr || bound.total < best->total))
      best = &bound;
  }
  return best;
}

JobFamily preset_family(const std::string& kernel, const Job& like) {
  /// Values in, values out, operations and threads.
  using Counts = std::array<double, 4>;
  static const std::map<std::string, Counts (*)(double)> presets{
      {"axpy",
       [](double n) {
         return Counts{2 * n, n, 2 * n, n};
       }},
      {"gemm",
       [](double n) {
         return Counts{2 * n * n, n * n, 2 * n * n * n, n * n};
       }},
      {"fft",
       [](double n) {
         return Counts{2 * n, 2 * n, 5 * n * std::log2(std::max(n, 1.0)), n};
       }},
      {"stencil",
       [](double n) {
         return Counts{n * n * n, n * n * n, 8 * n * n * n, n * n * n};
       }},
      {"nbody", [](double n) {
         return Counts{4 * n, 3 * n, 20 * n * n, n};
       }}};
  if (!presets.contains(kernel))
    throw BadInput(R"(--kernel: there is no preset "{}"; choose axpy, gemm, fft, stencil or nbody)", kernel);
  const double width = std::map<std::string, double>{{"fp64", 8}, {"fp32", 4}, {"fp16", 2}}.at(like.precision);
  return [=, count = presets.at(kernel)](double size) {
    const Counts counts = count(size);
    Job job{width * counts[0], width * counts[1], counts[2], like.launches, like.precision, kernel == "gemm"};
    job.threads = counts[3];
    return job;
  };
}

JobFamily scaled_family(const Job& job) {
  return [job](double size) {
    Job scaled = job;
    for (double* amount : {&scaled.bytes_in, &scaled.bytes_out, &scaled.flops}) *amount *= size;
    if (job.traffic) scaled.traffic = size * *job.traffic;
    if (job.threads) scaled.threads = size * *job.threads;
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
  if (result.devices().empty())
    plan.remarks.emplace_back("This result has no GPU, so only the CPU's bound applies.");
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
