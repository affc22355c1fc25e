// The hardware counters of one run.
#pragma once

#include "judge/profile/profile.hpp"
#include "machine/event_counter.hpp"

namespace hwlimits::profiling {

class Counters {
 public:
  /// Opens those that the machine offers, for a process that is about to start its program.
  /// `design` is the core's, as designs.csv calls it.
  Counters(int process, const std::string& design);

  /// Adds what was counted since the last call.
  void add_to(Counts& counts);
  /// Says what is missing and why, and removes the counts that an event without a turn has left incomplete.
  void conclude(Recording& run) const;

 private:
  struct Event {
    std::string key;
    /// What one count stands for.
    double weight;
    EventCounter counter;
    /// When it last had a counter.
    EventReading credited{};
    EventReading latest{};
  };

  struct Named {
    std::string key;
    std::string name;
    double weight = 1;
    /// Without a name, these are the event's number and mask.
    unsigned number = 0;
    unsigned mask = 0;
  };

  static std::vector<Named> flop_events(const std::string& design);
  static std::vector<Named> miss_events(const std::string& design);
  /// All of them, or none.
  void open(const std::vector<Named>& named, int process, const char* what);
  void open_memory_controllers();

  std::vector<Event> events_;
  std::optional<EventCounter> small_cores_;
  std::vector<std::string> faults_;
};

}  // namespace hwlimits::profiling
