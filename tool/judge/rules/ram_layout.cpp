#include "judge/rules/ram_layout.hpp"

#include <algorithm>
#include <cmath>

namespace hwlimits {
namespace {

/// Some firmware gives the bus's clock, which is half the speed.
bool is_outrun(const Part& host, double peak) {
  return std::ranges::any_of(host.metrics, [&](const auto& entry) {
    const Metric& rate = *entry.second;
    return rate.id.starts_with("ram.bandwidth.") && !rate.conditions.contains("short_working_set") &&
           rate.figure.value > peak;
  });
}

/// Addresses spread evenly over all of a socket's channels, or over a power of two of them, where they hold the
/// same.
bool is_evenly_filled(const Part& host, const RamLayout& ram, double filled) {
  const double a_socket = filled / ram.sockets;
  if (filled != ram.present && a_socket != std::exp2(std::round(std::log2(a_socket)))) return false;
  if (const auto least = host.number("ram.least_in_channel")) return least >= host.number("ram.most_in_channel");
  return std::fmod(host.rating("ram.modules").value_or(filled), filled) == 0;
}

}  // namespace

RamLayout::RamLayout(const Examination& exam) {
  // A guest gets a share of its host's channels, which neither its firmware nor the CPU's name tells.
  if (exam.is_virtual) return;
  const Part& host = exam.host;
  part = exam.cpu();
  speed = host.rating("ram.speed");
  filled = host.rating("ram.channels");
  present = host.rating("ram.channels_present");
  const auto fitted =
      host.has("cpu.sockets_online") ? host.rating("cpu.sockets_online") : host.rating("cpu.sockets");
  sockets = fitted.value_or(1);
  const auto modules = host.rating("ram.modules");
  const auto slots = host.rating("ram.slots");
  if (part.channels && fitted) {
    // Firmware lists channels that the CPU lacks, and a board may have slots for fewer than the CPU has.
    present = std::min(*part.channels * sockets, present.value_or(slots.value_or(HUGE_VAL)));
    is_contradicted = filled > present;
  }
  // Makers' rules put a module in every channel before any channel gets a second.
  if (!filled && modules && (present || modules == 1)) {
    filled = std::min(*modules, present.value_or(1));
    may_share_channel = present == 2 && modules == 2 && slots > 2;
  }
  if (!filled) return;
  is_contradicted = is_contradicted || (speed && is_outrun(host, *filled * *speed * bytes_a_transfer));
  is_even = is_evenly_filled(host, *this, *filled);
}

double share_of_cores(const Part& host, const RamLayout& ram, double cores) {
  if (const auto online = host.rating("cpu.cores_online")) return std::min(1.0, cores / *online);
  // Earlier results say only whether some were left out. A NUMA node can be an eighth of a machine.
  const std::string allowed = host.text("cpu.allowed");
  const bool is_all = allowed.empty() || (allowed.starts_with("0-") && allowed.find(',') == std::string::npos);
  if (!is_all || host.has("slurm.partial")) return 0.125;
  return std::min(1.0, host.rating("cpu.sockets").value_or(ram.sockets) / ram.sockets);
}

double reach_of_cores(const Part& host, const RamLayout& ram, double cores) {
  // The fault may have slowed the one core too, so it counts for no less than a slow sound one. Those are about
  // 20 GB/s for Zen, 10 for another PC's core, and 8 for another server's.
  double slow_sound_core = ram.part.channels.value_or(HUGE_VAL) <= 2 ? 10e9 : 8e9;
  if (has_trait(host.name, Trait::chiplets)) slow_sound_core = 20e9;
  const Metric* one_core = host.metric("ram.core_bandwidth.triad");
  return 0.5 * cores * std::max(one_core != nullptr ? one_core->figure.value : 0, slow_sound_core);
}

/// Each die has 32 MiB of L3, and reads 32 B a cycle of the
/// fabric, which runs at the clock of DDR4 up to 1.6 GHz, and at 1.8 GHz or more with DDR5.
double peak_of_dies(const Part& host, const RamLayout& ram, double cores, double speed) {
  if (!has_trait(host.name, Trait::chiplets)) return HUGE_VAL;
  const double caches = host.rating("cpu.last_caches").value_or(std::ceil(cores / 8));
  const double cache_size = host.rating("l3.reported_size").value_or(32 * MiB);
  const double dies = std::max(1.0, caches * std::min(1.0, cache_size / (32 * MiB)));
  // EPYCs with twelve channels give each of up to four dies two links.
  const double links = ram.part.channels == 12 && dies <= 4 ? 2 * dies : dies;
  return links * 32 * std::min(speed / 2, speed > 4e9 ? 1.8e9 : 1.6e9);
}

}  // namespace hwlimits
