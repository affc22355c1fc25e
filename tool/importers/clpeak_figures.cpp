#include "importers/clpeak_figures.hpp"

#include <array>

namespace hwlimits {
namespace {

struct ClpeakUnit {
  const char* base;
  double factor;
};

std::optional<ClpeakUnit> clpeak_unit(std::string_view symbol) {
  static const std::map<std::string, ClpeakUnit> units = [] {
    std::map<std::string, ClpeakUnit> all{{"s", {unit::seconds, 1}},     {"ms", {unit::seconds, 1e-3}},
                                          {"us", {unit::seconds, 1e-6}}, {"µs", {unit::seconds, 1e-6}},
                                          {"ns", {unit::seconds, 1e-9}}, {"giops", {unit::rate, 1e9}}};
    for (const auto& [prefix, factor] :
         {std::pair<std::string, double>{"", 1}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}, {"p", 1e15}}) {
      all[prefix + "flops"] = {unit::flops, factor};
      all[prefix + "ops"] = {unit::rate, factor};
      all[prefix + "bps"] = all[prefix + "b/s"] = {unit::bandwidth, factor};
    }
    return all;
  }();
  const auto found = units.find(lower_case(symbol));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

/// "float" for "float4". The widths are variants of one kernel, and the fastest counts.
std::string without_width(const ClpeakFigure& figure) {
  const std::string& row = figure.row;
  // Among the matrix tests, int8 and int4 are types.
  if (!mentions(figure.test, "compute|bandwidth")) return row;
  const std::string type = row.substr(0, row.find_last_not_of("0123456789") + 1);
  return contains(std::array{"float", "double", "half", "int", "char", "short", "mp", "int8_dp"}, type) ? type
                                                                                                        : row;
}

struct ClpeakName {
  const char* test;
  const char* row;
  const char* ours;
};

// The OpenCL transfers are not among these: their buffer is allocated with CL_MEM_ALLOC_HOST_PTR, so on some
// drivers they never leave the host. Nor is the launch latency before version 2, which ends as the kernel starts.
constexpr std::array<ClpeakName, 8> clpeak_names{{{"global_memory_bandwidth", "float", "gpu.bandwidth.read"},
                                                  {"local_memory_bandwidth", "float", "gpu.bandwidth.shared"},
                                                  {"single_precision_compute", "float", "gpu.flops.fp32"},
                                                  {"double_precision_compute", "double", "gpu.flops.fp64"},
                                                  {"half_precision_compute", "half", "gpu.flops.fp16"},
                                                  {"transfer_bandwidth", "h2d_pinned", "gpu.h2d.pinned"},
                                                  {"transfer_bandwidth", "d2h_pinned", "gpu.d2h.pinned"},
                                                  {"kernel_launch_latency", "roundtrip", "gpu.launch.sync"}}};

/// The text does not give a device's type, but a CPU goes by its model's name.
bool is_named_as_cpu(const std::string& name) {
  const std::string lower = lower_case(name);
  return !mentions(lower, "radeonsi|gfx") &&
         mentions(lower,
                  "cpu|pthread|basic-|processor|xeon|core(tm)|pentium|celeron|atom(tm)|ryzen|epyc|opteron|athlon|"
                  "phenom|fx(tm)| apu|amd a10-|amd a8-|amd e-|llvmpipe|swiftshader|cortex|emulation|many "
                  "integrated core");
}

Place clpeak_place(const ClpeakDevice& device) {
  return Place::gpu(device.backend == "rocm" ? "hip" : device.backend, device.index);
}

/// The vendor's own interface goes before OpenCL, and of OpenCL's drivers the one with the fastest kernel.
std::tuple<bool, bool, double> standing_of(const ClpeakDevice& device) {
  double flops = 0;
  for (const auto& figure : device.figures) {
    if (figure.test == "single_precision_compute") flops = std::max(flops, figure.value);
  }
  return {clpeak_place(device).is_gpu(), device.backend != "opencl", flops};
}

/// `main` is the same card through a better driver, if there is one.
void add_clpeak_device(const ClpeakDevice& device, const ClpeakDevice* main, LogContents& contents) {
  // clpeak has back ends that hwlimits lacks.
  const bool has_place = clpeak_place(device).is_gpu();
  const Place place =
      has_place ? contents.add_card(clpeak_place(main != nullptr ? *main : device), device.name) : host;
  const bool is_nvidias = device.platform.starts_with("NVIDIA");
  const bool could_be_cpu = device.backend == "opencl" && !is_nvidias;
  const bool is_cpu =
      device.is_cpu.value_or(could_be_cpu && (is_named_as_cpu(device.name) || contents.ran_on == RanOn::cpu));
  if (has_place && is_cpu && main == nullptr) contents.facts.push_back({"gpu.kind", place, "cpu"});
  // Elsewhere the version is the runtime's.
  if (has_place && is_nvidias && !device.driver.empty())
    contents.facts.push_back({"gpu.driver", place, device.driver.substr(0, device.driver.find(' '))});

  std::vector<std::pair<std::string, std::string>> order;
  std::map<std::pair<std::string, std::string>, const ClpeakFigure*> best;
  for (const auto& figure : device.figures) {
    const auto [entry, is_new] = best.try_emplace({figure.test, without_width(figure)}, &figure);
    if (is_new) order.push_back(entry->first);
    if (figure.value > entry->second->value) entry->second = &figure;
  }
  std::string prefix = has_place ? "" : fmt::format("{}_{}.", device.backend, device.index);
  if (main != nullptr) prefix = slug(device.backend + " " + device.platform) + ".";
  for (const auto& key : order) {
    const auto& [test, row] = key;
    const ClpeakFigure& figure = *best.at(key);
    Reading& reading =
        contents.add("clpeak", fmt::format("{}{}.{}", prefix, test, row), figure.unit, figure.value, "mean", place);
    if (!has_place) reading.metric.conditions["device"] = device.name;
    reading.details["kernel"] = figure.row;
    for (const auto& name : clpeak_names) {
      if (prefix.empty() && !is_cpu && test == name.test && row == name.row) reading.same_as = name.ours;
    }
  }
}

}  // namespace

void ClpeakDevice::add(std::string_view test, std::string_view row, std::string_view symbol, double value) {
  const auto scale = clpeak_unit(symbol);
  if (scale && value > 0)
    figures.push_back(
        {slug(test), row.empty() ? "queued_to_start" : slug(row), scale->base, value * scale->factor});
}

bool is_clpeak_unit(std::string_view symbol) { return clpeak_unit(symbol).has_value(); }

void add_clpeak_devices(std::vector<ClpeakDevice> devices, LogContents& contents) {
  std::erase_if(devices, [](const ClpeakDevice& device) { return device.figures.empty(); });
  // Drivers list the cards of one model in the same order, so a card is the nth of its name.
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<std::int64_t>> indices_by_driver;
  std::vector<std::pair<std::string, std::ptrdiff_t>> cards;
  std::map<std::pair<std::string, std::ptrdiff_t>, const ClpeakDevice*> main_views;
  for (const auto& device : devices) {
    auto& indices = indices_by_driver[{device.backend, device.platform, device.name}];
    if (!contains(indices, device.index)) indices.push_back(device.index);
    cards.emplace_back(device.name, std::ranges::find(indices, device.index) - indices.begin());
    const ClpeakDevice*& main = main_views.try_emplace(cards.back(), &device).first->second;
    if (standing_of(device) > standing_of(*main)) main = &device;
  }
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const ClpeakDevice& main = *main_views.at(cards[i]);
    const bool is_main = (devices[i].backend == main.backend && devices[i].platform == main.platform) ||
                         !clpeak_place(devices[i]).is_gpu();
    add_clpeak_device(devices[i], is_main ? nullptr : &main, contents);
  }
}

}  // namespace hwlimits
