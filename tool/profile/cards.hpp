// The GPUs during one run.
#pragma once

#include <memory>

#include "judge/profile/profile.hpp"
#include "machine/process_tree.hpp"

namespace hwlimits::profiling {

class Cards {
 public:
  Cards();
  Cards(const Cards&) = delete;
  Cards& operator=(const Cards&) = delete;
  ~Cards();

  void start();
  /// Each card's counts for a stretch of this length that has just ended.
  std::vector<Counts> take(double seconds);
  /// Looks for signs of which cards the program uses.
  void look_at(const ProcessTree& tree);
  std::vector<Card> conclude() const;

 private:
  class Reader;
  std::vector<std::unique_ptr<Reader>> readers_;
  /// Whether the program ever had a GPU open, where that can be told.
  std::optional<bool> opened_a_gpu_;
  double next_look_ = 0;
};

}  // namespace hwlimits::profiling
