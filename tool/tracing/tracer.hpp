// Turns a program's samples into spots.
#pragma once

#include <deque>

#include "judge/profile/profile.hpp"
#include "tracing/evidence.hpp"
#include "tracing/symbols.hpp"

namespace hwlimits::tracing {

/// What is known of one instruction that was sampled, or that a glance passed.
struct SiteLog {
  /// The instruction before it, which the sample waited for; null where that is not known.
  Site* previous = nullptr;
  LoopLog* loop = nullptr;
  /// Its number in the run's intervals, from its first sample on.
  int number = -1;
};

/// All that the samples of one run have shown.
struct Traces {
  const InstructionSet& set;
  profiling::CacheSizes caches;
  std::deque<CodeFile> files{};
  std::map<const CodeFile*, Symbols> symbols{};
  std::unordered_map<Site*, SiteLog> sites{};
  /// By their numbers.
  std::vector<Site*> sampled{};
  OperandLogs operands{};
  /// By their first instruction.
  std::map<const Site*, LoopLog> loops{};
  std::map<int, std::unordered_map<Site*, double>> samples_by_rank{};

  /// The access that a sample here most likely waited for.
  std::optional<Operand> awaited_by(Site* site);
};

/// Gives a run its spots and ranks, and turns its intervals' samples by site into samples by spot.
void add_spots(Traces& traces, profiling::Recording& run);

class Tracer {
 public:
  /// `memory_of` gives the reader of a process.
  Tracer(const InstructionSet& set, const profiling::CacheSizes& caches, std::function<Reader(int)> memory_of);

  /// Glances at some of the samples, for about so much CPU time.
  void add(const std::vector<ProgramEvent>& events, double glancing_seconds);
  /// By site, since the last call.
  std::map<int, double> take_samples() { return std::exchange(recent_samples_, {}); }
  void conclude(profiling::Recording& run) { add_spots(traces_, run); }

 private:
  struct Process {
    std::shared_ptr<AddressSpace> space;
    /// Absent until it is looked up, and negative for a process that is no MPI rank.
    std::optional<int> rank{};
    bool has_ended = false;
  };

  struct Neighbours {
    std::shared_ptr<const AddressSpace> space;
    const ThreadSample* earlier;
    const ThreadSample* later;
    double lot = 0;
  };

  struct Writer {
    int thread;
    int cpu;
    double seconds;
  };

  Process& process(int id);
  CodeFile& open(const CodeMapped& mapped);
  void find_symbols(const CodeFile& file, const CodeMapped& mapped);
  void map_code(const CodeMapped& mapped);
  void count(const ThreadSample& sample);
  bool shares_a_line(const ThreadSample& sample, const LoopLog& loop);
  void look_at(const Neighbours& pair);
  LoopLog* note(const ThreadSample& sample, const Glance& glance);

  Traces traces_;
  std::function<Reader(int)> memory_of_;
  std::map<int, Process> processes_;
  /// By path and mapped size, since a file may be rebuilt during the run.
  std::map<std::pair<std::string, Address>, CodeFile*> files_by_name_;
  /// It takes the samples that lie in no known mapping.
  CodeFile unmapped_;
  std::map<int, double> recent_samples_;
  /// By process and line.
  std::map<std::pair<int, Address>, Writer> writers_;
  Chance chance_;
  double samples_ = 0;
  double seconds_in_hand_ = 0;
  int unpaid_pairs_ = 0;
};

}  // namespace hwlimits::tracing
