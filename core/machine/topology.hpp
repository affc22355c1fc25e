#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/units.hpp"

namespace hwlimits {

inline constexpr int cache_levels = 3;

struct Cache {
  /// 0 where the OS reports none.
  Bytes size = 0;
  int instance = -1;
};

struct Cpu {
  /// The OS's number.
  int id = 0;
  int core = 0;
  int package = 0;
  int numa_node = 0;
  /// Higher kinds are faster; 0 throughout on a uniform CPU.
  int kind = 0;
  std::array<Cache, cache_levels> caches{};

  Cache last_cache() const;
};

using Cpus = std::vector<Cpu>;

struct NumaNode {
  int id = 0;
  /// Absent where the OS does not say.
  std::optional<Bytes> memory;
  /// -1 for a node that lies in none.
  int package = -1;
  /// The firmware's relative distance to each other node, by its number. Empty where it gives none.
  std::map<int, std::uint64_t> distances{};
};

/// The part of the machine that this process may use.
struct Topology {
  /// In the order that threads take them: fast kinds first, spread over the packages, NUMA nodes and last-level
  /// caches, and second hardware threads only after every core has one.
  Cpus cpus;
  std::vector<NumaNode> nodes;
  Bytes line_size = 64;
  /// False when HWLOC_XMLFILE or HWLOC_SYNTHETIC describes another machine.
  bool is_this_machine = true;
  /// Whole CPUs' worth of time that a cgroup quota grants, where it is fewer than `cpus`.
  std::optional<std::size_t> quota;

  static Topology detect();

  /// One CPU of each physical core.
  Cpus cores() const;
  /// The two ways to load the whole machine, within the quota: a thread a core, and every hardware thread.
  Cpus busy_cores() const;
  Cpus busy_threads() const;
  /// As many as busy_cores(), but packed around the first: those of its last cache, then those of its socket.
  Cpus nearest_cores() const;
  /// One CPU of each kind of core, the fastest first.
  Cpus one_of_each_kind() const;
};

/// hwloc's XML for the CPUs that the topology has, with all that hwloc knows of them.
std::string xml_of(const Topology& topology);

std::vector<int> ids_of(const Cpus& cpus);
/// Linux's notation, such as "0-3,8". Text that is none gives no CPU.
std::string format_cpu_list(const std::vector<int>& ids);
std::vector<int> parse_cpu_list(const std::string& text);
Cpus first_of(Cpus cpus, std::size_t count);
/// The sum of the distinct last-level caches that these CPUs use.
Bytes last_cache_total(const Cpus& cpus);

/// Confines the calling thread while it lives, and confirms that it took effect.
class Pin {
 public:
  explicit Pin(const std::vector<int>& cpu_ids);
  explicit Pin(const Cpu& cpu) : Pin(std::vector{cpu.id}) {}
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();

 private:
  std::vector<int> earlier_;
};

/// While it lives, the calling thread's new pages come from one NUMA node, as long as that has room.
class PreferredNode {
 public:
  /// Does nothing where the OS refuses, as some containers do, and on Windows.
  explicit PreferredNode(int numa_node);
  PreferredNode(const PreferredNode&) = delete;
  PreferredNode& operator=(const PreferredNode&) = delete;
  ~PreferredNode();

  bool granted() const { return granted_; }

 private:
  std::vector<int> earlier_nodes_;
  int earlier_policy_ = 0;
  bool granted_ = false;
};

/// For memory that is not yet touched. Throws Skip where the OS refuses, as some containers do.
void bind_to_node(void* address, Bytes size, int numa_node);

}  // namespace hwlimits
