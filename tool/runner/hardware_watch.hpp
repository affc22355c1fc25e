// What the hardware's own counters and sensors say while it works. Only what changes meanwhile is kept, as the
// facts during.*.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "machine/host_monitor.hpp"
#include "machine/network.hpp"
#include "machine/process.hpp"
#include "protocol/reading.hpp"
#include "runner/request.hpp"

namespace hwlimits {

class HardwareWatch {
 public:
  /// Reads the host's counters.
  explicit HardwareWatch(const Result& inventory, std::optional<TimeLimit> limit = {});

  /// Says which cards work from now on. While none does, nothing polls, so that no CPU benchmark is disturbed.
  void set_working_cards(const std::vector<Place>& places);
  /// Call it every second or so. Returns the working cards' readings since the last call.
  std::vector<LiveReading> poll();
  /// Reads the host's counters again. The cards' are at most half a minute old while they work.
  void add_to(Result& result) const;

 private:
  /// Of one card, each by a reading's key.
  struct Tally {
    using Numbers = std::map<std::string, double>;

    Numbers first;
    Numbers last;
    Numbers least;
    Numbers most;
    /// A counter's rises, added up: a reset of the card makes it start again.
    Numbers growth;
    /// Of the readings that were taken while the card worked.
    Numbers sums;
    Numbers counts;

    void take(const LiveReading& reading, bool is_working);
    void add_to(Result& result, const Place& place) const;
  };

  std::vector<LiveReading> take(const std::vector<std::string>& lines);

  std::optional<TimeLimit> limit_;
  double started_;
  HostErrors host_errors_;
  std::vector<NetworkPort> ports_;
  /// As `hwlimits watch-cards` takes them.
  std::vector<std::string> cards_;
  std::vector<Place> working_;
  /// A child, so that a driver's crash or hang cannot take this process along.
  std::optional<Child> reader_;
  std::map<Place, Tally> tallies_;
};

}  // namespace hwlimits
