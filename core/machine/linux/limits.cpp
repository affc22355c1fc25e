#include "machine/limits.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "machine/clock.hpp"
#include "machine/files.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::optional<Bytes> bytes_in(std::string_view text, Bytes scale = 1) {
  const auto number = leading_integer(text);
  return number && *number >= 0 ? std::optional(static_cast<Bytes>(*number) * scale) : std::nullopt;
}

/// The folders of the NUMA nodes that are a coherent GPU's memory, as on Grace Hopper. The kernel counts them as
/// RAM.
std::vector<Path> gpu_memory_nodes() {
  std::vector<Path> nodes;
  for (const auto& card : list_folder(system_path("/proc/driver/nvidia/gpus"))) {
    if (const auto node = leading_integer(keyed_value(read_setting(card / "numa_status"), "Node")); node >= 0)
      nodes.push_back(system_path(fmt::format("/sys/devices/system/node/node{}", *node)));
  }
  return nodes;
}

/// `share_of_node` is the key that gives one NUMA node's share of it.
std::optional<Bytes> meminfo(std::string_view key, const std::string& share_of_node) {
  auto bytes = bytes_in(keyed_value(read_setting(system_path("/proc/meminfo")), key), KiB);
  for (const auto& node : gpu_memory_nodes()) {
    const auto found = Pattern(share_of_node + R"(: *(\d+))").search(read_setting(node / "meminfo"));
    if (bytes && !found.empty()) *bytes -= std::min(*bytes, bytes_in(found[1], KiB).value_or(0));
  }
  return bytes;
}

/// This process's cgroup and its ancestors, in version 1 and version 2: any of them may hold the limit.
std::vector<Path> cgroup_folders(const std::string& controller) {
  std::vector<Path> folders;
  for (const auto& line : split(read_setting(system_path("/proc/self/cgroup")), '\n')) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const auto controllers = split(line.substr(first + 1, second - first - 1), ',');
    if (!controllers.empty() && !contains(controllers, controller)) continue;
    folders.push_back(system_path("/sys/fs/cgroup") / (controllers.empty() ? "" : controller));
    for (const auto& name : split(line.substr(second + 1), '/')) folders.push_back(folders.back() / name);
  }
  return folders;
}

struct MemoryCap {
  Bytes limit;
  Bytes free;
};

std::vector<MemoryCap> memory_caps() {
  std::vector<MemoryCap> caps;
  for (const auto& folder : cgroup_folders("memory")) {
    const auto read = [&](const char* name) { return bytes_in(read_setting(folder / name)); };
    const std::string statistics = read_setting(folder / "memory.stat");
    // A version 1 container cannot see its parents' folders, but this figure is the least of their limits.
    const auto inherited = bytes_in(keyed_value(statistics, "hierarchical_memory_limit"));
    for (const auto limit : {read("memory.max"), read("memory.high"), read("memory.limit_in_bytes"), inherited}) {
      if (!limit || *limit >= usable_memory()) continue;
      Bytes reclaimable = 0;
      for (const std::string key : {"inactive_file", "active_file"}) {
        reclaimable += bytes_in(keyed_value(statistics, "total_" + key))
                           .value_or(bytes_in(keyed_value(statistics, key)).value_or(0));
      }
      const Bytes used = read("memory.current").value_or(read("memory.usage_in_bytes").value_or(0));
      caps.push_back({*limit, *limit - std::min(*limit, used - std::min(used, reclaimable))});
    }
  }
  return caps;
}

/// Columns of /proc/stat.
enum CpuMode { user_mode = 1, nice_mode = 2, kernel_mode = 3, stolen_mode = 8 };

std::optional<double> seconds_in_modes(const std::vector<int>& cpu_ids, std::initializer_list<CpuMode> modes) {
  std::optional<std::int64_t> ticks;
  for (const auto& line : split(read_setting("/proc/stat"), '\n')) {
    if (!line.starts_with("cpu")) break;
    const auto words = split(line, ' ');
    const auto id = leading_integer(words[0].substr(3));
    if (!id || words.size() <= stolen_mode || !contains(cpu_ids, *id)) continue;
    for (const auto mode : modes) ticks = ticks.value_or(0) + leading_integer(words[mode]).value_or(0);
  }
  if (!ticks) return {};
  return static_cast<double>(*ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

Bytes usable_memory() {
  return meminfo("MemTotal", "MemTotal")
      .value_or(static_cast<Bytes>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
}

Bytes available_memory() {
  Bytes available = meminfo("MemAvailable", "MemFree").value_or(usable_memory() / 2);
  for (const auto& cap : memory_caps()) available = std::min(available, cap.free);
  // Some schedulers enforce a job's memory with ulimit.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) available = std::min<Bytes>(available, limit.rlim_cur);
  }
  return available;
}

Bytes installed_memory() {
  const Path blocks = system_path("/sys/devices/system/memory");
  const Bytes block_size = std::strtoull(read_setting(blocks / "block_size_bytes").c_str(), nullptr, 16);
  Bytes total = 0;
  const auto gpu_nodes = gpu_memory_nodes();
  for (const auto& block : list_folder(blocks)) {
    const auto holds_block = [&](const Path& node) { return has_folder(node / block.filename()); };
    if (read_setting(block / "online") == "1" && std::ranges::none_of(gpu_nodes, holds_block)) total += block_size;
  }
  const Bytes usable = usable_memory();
  // A container may show the host's blocks beside its own smaller total.
  if (total >= usable && total <= usable + usable / 2) return total;
  return plausible_memory(usable);
}

std::optional<Bytes> cgroup_memory_limit() {
  std::optional<Bytes> tightest;
  for (const auto& cap : memory_caps()) tightest = std::min(tightest.value_or(cap.limit), cap.limit);
  return tightest;
}

std::optional<double> cpu_quota() {
  std::optional<double> tightest;
  for (const auto& folder : cgroup_folders("cpu")) {
    auto words = split(read_setting(folder / "cpu.max"), ' ');
    if (words.size() != 2)
      words = {read_setting(folder / "cpu.cfs_quota_us"), read_setting(folder / "cpu.cfs_period_us")};
    const auto quota = leading_integer(words[0]).value_or(0);
    const auto period = leading_integer(words[1]).value_or(0);
    if (quota <= 0 || period <= 0) continue;
    const double cpus = static_cast<double>(quota) / static_cast<double>(period);
    tightest = std::min(tightest.value_or(cpus), cpus);
  }
  return tightest;
}

std::optional<double> user_and_stolen_seconds(const std::vector<int>& cpu_ids) {
  return seconds_in_modes(cpu_ids, {user_mode, nice_mode, stolen_mode});
}

double kernel_seconds(const std::vector<int>& cpu_ids) {
  return seconds_in_modes(cpu_ids, {kernel_mode}).value_or(0);
}

bool runs_at_most(std::size_t threads) {
  // The fourth field is such as "2/345". Some sandboxes always say 0.
  const auto fields = split(read_setting("/proc/loadavg"), ' ');
  const auto running = fields.size() > 3 ? leading_integer(fields[3]).value_or(0) : 0;
  return running > 0 && static_cast<std::size_t>(running) <= threads;
}

double throttled_seconds() {
  double longest = 0;
  for (const auto& folder : cgroup_folders("cpu")) {
    const std::string statistics = read_setting(folder / "cpu.stat");
    const auto read = [&](const char* key) {
      return static_cast<double>(leading_integer(keyed_value(statistics, key)).value_or(0));
    };
    longest = std::max({longest, 1e-6 * read("throttled_usec"), 1e-9 * read("throttled_time")});
  }
  return longest;
}

std::optional<double> thread_cpu_seconds() {
  const auto read = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  static const bool is_fine = [&] {
    for (int trial = 0; trial < 3; ++trial) {
      const double before = read();
      for (const double until = now_seconds() + 10e-6; now_seconds() < until;) {
      }
      if (read() == before) return false;
    }
    return true;
  }();
  return is_fine ? std::optional(read()) : std::nullopt;
}

}  // namespace hwlimits
