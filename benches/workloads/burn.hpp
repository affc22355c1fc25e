// The host's burn-in: every logical CPU takes turns at arithmetic and at its own share of the memory, and checks
// every answer.
#pragma once

#include <memory>
#include <optional>

#include "harness/team.hpp"
#include "machine/clock.hpp"
#include "machine/pages.hpp"
#include "workloads/fma_kernels.hpp"

namespace hwlimits {

/// One thread's memory. Each block holds a pattern that differs from word to word and from one visit to the next.
class PatternedMemory {
 public:
  static constexpr Bytes block_size = MiB;

  explicit PatternedMemory(Bytes size);

  bool is_full() const { return visits_ >= blocks(); }
  /// Gives the next block a new pattern. False where it did not hold its old one.
  bool visit_next_block();
  bool has_read_back() const { return visits_ >= 2 * blocks(); }
  std::uint64_t blocks_read() const { return visits_ - std::min(visits_, blocks()); }
  Bytes bytes_covered() const { return std::min(blocks_read(), blocks()) * block_size; }
  std::span<std::uint64_t> words() const { return mapping_.as<std::uint64_t>(); }

 private:
  std::uint64_t blocks() const { return mapping_.size() / block_size; }

  Mapping mapping_;
  std::uint64_t visits_ = 0;
};

class HostBurn {
 public:
  struct alignas(128) Tally {
    std::uint64_t answers = 0;
    std::uint64_t wrong_answers = 0;
    std::uint64_t wrong_reads = 0;
    std::unique_ptr<PatternedMemory> memory{};
  };

  /// `memory` is for all the CPUs together.
  HostBurn(const Cpus& cpus, Bytes memory, const FmaKernel& kernel);

  /// Each of these works for about that long. This one gives FLOP a second.
  double compute(double seconds);
  /// Bytes read and written a second.
  double stream(double seconds);
  /// Whether all of the memory has been written once, so that stream() meets no more page faults.
  bool is_full() const;
  /// Whether all of it has also been checked.
  bool has_read_back() const;

  /// The share of the time so far in which its threads ran. Nothing where threads have no clocks of their own.
  std::optional<double> cpu_share();

  /// In the order of the CPUs.
  const std::vector<Tally>& tallies() const { return tallies_; }

 private:
  struct Problem {
    double factor;
    double term;
    double answer;
  };

  void agree_on_answers();

  std::optional<double> cpu_seconds();

  FmaKernel kernel_;
  Team team_;
  std::vector<Tally> tallies_;
  std::vector<Problem> problems_;
  double started_ = now_seconds();
  double cpu_seconds_before_ = cpu_seconds().value_or(0);
};

}  // namespace hwlimits
