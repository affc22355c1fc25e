// Pinned threads that each stream arrays of their own, and the search for the kernel that does it fastest.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "harness/lab.hpp"
#include "harness/team.hpp"
#include "machine/pages.hpp"
#include "workloads/stream_kernels.hpp"

namespace hwlimits {

struct Variant {
  Operation operation;
  StreamKernel kernel;
  std::size_t streams = 1;
  Bytes prefetch = 0;

  std::string describe() const;
};

/// How many arrays' worth of useful bytes an operation moves.
int arrays_moved(Operation operation);

/// One thread's arrays. They are streamed one window at a time, round and round, so that a sample can be brief
/// while each byte still waits a whole lap for its next use.
class Slice {
 public:
  /// `size` is for each array, rounded up to whole windows. Touches everything, on the calling thread's NUMA node
  /// unless another is named. Without `writable` there is only the array to read.
  Slice(Bytes size, Bytes largest_window, bool writable, std::optional<int> numa_node = {});

  /// Streams the next `windows`, and returns the useful bytes. Throws if a read's checksum is wrong.
  Bytes stream(const Variant& variant, std::uint64_t windows);
  /// Changes what the operations write, so that earlier output cannot pass for theirs.
  void renew();
  /// Throws unless the operation's result fills every window streamed since renew().
  void verify(Operation operation) const;

  std::uint64_t windows() const { return sums_.size(); }
  Bytes size() const { return count_ * sizeof(double); }
  Bytes window_size() const { return window_ * sizeof(double); }
  Bytes page_size() const { return memory_.page_size_obtained(); }

 private:
  std::size_t window_;
  std::size_t count_;
  Mapping memory_;
  double* b_;
  double* c_ = nullptr;
  double* a_ = nullptr;
  std::vector<std::uint64_t> sums_;
  std::uint64_t next_ = 0;
  std::uint64_t streamed_ = 0;
  double scalar_ = 3;
  bool copies_c_ = false;
};

class Streamer {
 public:
  /// `size` is that of one array, over all threads together.
  Streamer(const Lab& lab, const Cpus& cpus, Bytes size, bool writable, std::optional<int> numa_node = {});

  /// Tries streams and prefetch distances, then the vector widths and library routines, with ordinary stores and
  /// with streaming ones. Later passes try only the first one's leaders.
  Variant search(Operation operation);
  /// One unverified sample of about that length, in useful bytes a second.
  double rate(const Variant& variant, double seconds);
  /// Fresh samples, with the output verified.
  Figure measure(const Variant& variant, std::size_t samples, double sample_seconds = 4e-3);
  /// Leaves the caches as this kernel keeps them, and starts afresh what verify() checks.
  void warm_up(const Variant& variant);
  void verify(const Variant& variant);
  /// The threads, kernel, page size and working set that go with a figure.
  Fields conditions(const Variant& variant) const;
  Team& team() { return team_; }

 private:
  /// Indices into `variants`, best first.
  std::vector<std::uint64_t> leaders(const std::vector<Variant>& variants, const std::vector<std::uint64_t>& among);
  std::vector<std::uint64_t> shortlist(const std::vector<Variant>& variants, bool streaming_stores);

  const Lab& lab_;
  Team team_;
  std::vector<std::unique_ptr<Slice>> slices_;
};

}  // namespace hwlimits
