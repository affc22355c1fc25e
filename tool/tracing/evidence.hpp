// What samples and glances have shown of operands and loops, in the same memory however long the run is.
#pragma once

#include <random>

#include "judge/profile/spot.hpp"
#include "tracing/glance.hpp"
#include "tracing/retrace.hpp"

namespace hwlimits::tracing {

/// Its choices need only be even, so it has no seed.
using Chance = std::minstd_rand;

/// An even choice from any number of items: Vitter's algorithm R.
template <class Item, std::size_t capacity>
class Reservoir {
 public:
  /// `make` is called only for an item that is kept.
  template <class Make>
  void offer(const Make& make) {
    if (++offered_ <= capacity) return items.push_back(make());
    if (const std::size_t place = chance_() % offered_; place < capacity) items[place] = make();
  }

  std::vector<Item> items;

 private:
  std::size_t offered_ = 0;
  Chance chance_;
};

/// The mean without the wild values, if there are enough and most lie near their median.
std::optional<double> agreed(const std::vector<double>& values);

/// How far an operand moved between two neighbouring samples of a thread.
struct Slope {
  double seconds;
  double bytes;
};

class OperandLog {
 public:
  void add_address(const ThreadSample& sample, Address address);
  void add_walk(const Walk& walk);
  void add_slope(const Slope& slope) {
    slopes_.offer([&] { return slope; });
  }

  enum class Pattern { unseen, fixed, sequential, jumping };
  /// What glances saw it do from one execution to the next.
  Pattern pattern() const;
  /// Without glances, samples can still show that its addresses rise or fall.
  bool is_ordered() const;
  /// It jumps to and fro within a window that moves on slowly, as in a banded matrix. The caches follow that.
  bool stays_in_a_window() const;
  bool has_enough_addresses() const;
  bool stays_close() const;
  /// The bytes among which its addresses lie, without the gaps between separate arrays.
  double footprint() const;
  /// The same, for one thread's neighbouring samples.
  double reach() const;
  /// In bytes a second.
  std::optional<double> pace() const;

 private:
  Reservoir<Address, 1024> lines_;
  Reservoir<double, 128> moves_;
  Reservoir<double, 32> jumps_;
  Reservoir<Slope, 128> slopes_;
  std::unordered_map<int, Address> latest_;
  std::map<Pattern, int> votes_;
};

using OperandLogs = std::map<Operand, OperandLog>;

struct LoopLog {
  /// A regular one, if there was any.
  Glance example;
  int glances = 0;
  int regular_glances = 0;
  int idle_glances = 0;
  double samples = 0;
  /// In these it used a line that another CPU had just written.
  double sharing_samples = 0;
  /// By thread, the lines that it keeps using, and whether it writes them.
  std::unordered_map<int, std::vector<std::pair<Address, bool>>> fixed_lines;
  Reservoir<std::unique_ptr<Retrace>, 24> retraces;

  void add(const ThreadSample& sample, const Glance& glance);
  bool is_mostly_regular() const { return 2 * regular_glances > glances; }
};

/// Fills in a spot's data and traffic from a loop's arrays, and its FLOP where their pace tells the iterations.
void measure_streams(const LoopLog& loop, const OperandLogs& operands, const profiling::CacheSizes& caches,
                     profiling::Spot& spot);

}  // namespace hwlimits::tracing
