// The least time that a job can take on the CPU and on each GPU, from their measured limits. docs/offload.md has
// the model.
#pragma once

#include <functional>

#include "result/result.hpp"

namespace hwlimits {

struct Job {
  double bytes_in = 0;
  double bytes_out = 0;
  double flops = 0;
  double launches = 1;
  /// "fp16", "fp32" or "fp64".
  std::string precision = "fp32";
  /// Whether matrix units can do its arithmetic.
  bool is_matrix_product = false;
  /// What the kernels move through memory, where that is not each byte once.
  std::optional<double> traffic{};
  /// How many threads a launch can keep busy; without it, as many as any card has.
  std::optional<double> threads{};

  double bytes() const { return bytes_in + bytes_out; }
  double moved_bytes() const { return traffic.value_or(bytes()); }
};

/// One kind of job at any size, for the search for the break-even.
using JobFamily = std::function<Job(double size)>;

/// "axpy", "gemm", "fft", "stencil" or "nbody". `like` gives the precision and the launches. Throws BadInput.
JobFamily preset_family(const std::string& kernel, const Job& like);
/// Bytes, arithmetic and threads in proportion; the given job has size 1.
JobFamily scaled_family(const Job& job);
/// The data goes to the card once, and the kernels work on it so many times.
JobFamily iterated_family(const JobFamily& family, double iterations);

struct Bound {
  /// "cpu", "pageable", "pinned", "overlapped", "managed", "in_place" for kernels that work on the host's memory,
  /// or "resident" for data that is already on the card.
  std::string mode;
  double copy_in = 0;
  double copy_out = 0;
  double launch = 0;
  double kernel = 0;
  double total = 0;
  /// "copy", "link", "launch", "memory" or "compute".
  std::string limit{};
};

/// A display's watchdog stops a kernel after 2 s on Windows. This leaves real code twenty times its bound.
inline constexpr double longest_launch_seconds = 0.1;

/// How much of a job's kind of work one launch should have.
struct LaunchSize {
  /// The share of the card's peak that the job's own launches get in a queue.
  double share_of_peak = 0;
  /// How many such jobs fill the card when they share their launches, and the best way's time for each of them.
  double batch = 1;
  double seconds_each = 0;
  /// The work of the smallest launch that fills the card, and of the largest that stays within the longest time.
  Job least{};
  Job most{};
  /// The fewest launches in which this job keeps to that time.
  double fewest_launches = 1;
};

struct DeviceBounds {
  Place place;
  std::string name;
  bool is_cpu = false;
  /// Empty when the result lacks a figure that the model needs; `remarks` then says which.
  std::vector<Bound> bounds{};
  /// The size in the family from which the best way beats the CPU.
  std::optional<double> break_even{};
  /// How many runs on the same data pay for pinned copies; absent when the card's kernel is no faster.
  std::optional<double> reuses{};
  /// The time for which one job occupies the link, by mode.
  std::map<std::string, double> link_seconds{};
  /// The lowest and highest ratio of a real run to its bound, where the result holds such runs.
  std::optional<std::pair<double, double>> real_runs{};
  /// Absent where the result lacks gpu-fill.
  std::optional<LaunchSize> launch_size{};
  std::vector<std::string> remarks{};

  /// Of the ways that bring the data to the card and back. Work in place suits only kernels that touch each byte
  /// once.
  const Bound* best() const;
};

struct Offload {
  Job job;
  std::optional<Bound> cpu;
  std::vector<DeviceBounds> devices;
  std::vector<std::string> remarks;
};

struct OffloadMachines {
  /// These two may be one result.
  const Result& cpu;
  const Result& gpus;
  /// None means all.
  std::vector<Place> devices{};
};

/// Throws BadInput where the results give no bound at all.
Offload plan_offload(const OffloadMachines& machines, const JobFamily& family, double size);

}  // namespace hwlimits
