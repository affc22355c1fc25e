// For a benchmark whose ranks all run the same function, where those of ranks.hpp take one order at a time. Each
// step that can fail on one rank alone goes through Group::together, so that no rank is left waiting.
#pragma once

#include <mpi.h>

#include <functional>
#include <vector>

namespace hwlimits {

/// Some or all of the ranks. MPI must have begun.
class Group {
 public:
  Group() = default;
  /// Every rank calls it, and joins those with the same colour.
  explicit Group(int colour);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  int rank() const;
  int size() const;

  /// Runs the work on each rank, and returns the largest result. Where it throws Skip or Error on any, all throw
  /// that of the first to do so, with its node's name: the others' faults probably follow from it.
  double together(const std::function<double()>& work) const;
  void all_do(const std::function<void()>& work) const;

  /// Each rank's value, in their order.
  template <class Plain>
  std::vector<Plain> gather(const Plain& own) const {
    std::vector<Plain> all(size());
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, communicator_);
    return all;
  }
  /// That rank's value, on all.
  template <class Plain>
  Plain from(int source, Plain value) const {
    MPI_Bcast(&value, sizeof value, MPI_BYTE, source, communicator_);
    return value;
  }

  /// Returns once all have called it, and leaves the CPU idle until then.
  void rest() const;
  /// It counts as a call of rest(), but repeats `step` until that returns true. Its argument says whether all have
  /// called by now.
  void work_while_waiting(const std::function<bool(bool)>& step) const;

  MPI_Comm communicator() const { return communicator_; }

 private:
  MPI_Comm communicator_ = MPI_COMM_WORLD;
};

/// Only rank 0 reads the command line's filter, so it tells the others which experiment runs.
class Lockstep {
 public:
  Lockstep() = default;
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;
  ~Lockstep();

  /// Rank 0 calls it at the start of the experiment with that index.
  void lead(int experiment = 0) const { world.from(0, experiment); }
  /// For Benchmark::follow. Rank 0 reports the faults that all share.
  bool follow(const std::vector<std::function<void()>>& experiments) const;

  const Group world;
};

}  // namespace hwlimits
