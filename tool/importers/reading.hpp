// What the readers of other tools' logs find.
#pragma once

#include "importers/import.hpp"
#include "importers/log.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// One figure of one run.
struct Reading {
  /// Its id is the one under the tool's own name. Runs are repeats only where its conditions agree.
  Metric metric;
  /// Ours, where it is the same quantity.
  std::string same_as{};
  /// More conditions, which move from run to run, such as the size at which a peak lies.
  Fields details{};
  std::optional<Curve> curve{};
  /// Of several runs, those of the highest rank give the figure: the most threads, or the largest size.
  double rank = 0;
  /// Added to the tool's name where a run of higher rank has the plain one, such as "4_ranks".
  std::string variant{};
};

class LogContents {
 public:
  LogContents(const Vocabulary& vocabulary, RanOn ran_on) : vocabulary(vocabulary), ran_on(ran_on) {}

  /// The reference holds until the next call.
  Reading& add(const std::string& tool, const std::string& name, const char* base_unit, double value,
               const char* statistic, const Place& on = host);
  /// Returns the card's place: the one that its log gives, unless a card of another name has that.
  Place add_card(const Place& place, const std::string& name);
  /// A doubt about a figure, which is told once.
  void remark(const Log& log, std::size_t at, const std::string& text);

  /// Damage within costs that row. It returns whether the row was read.
  template <class Work>
  bool read_row(Work work) {
    try {
      work();
      return true;
    } catch (const Damage& damage) {
      if (damage.is_cut) throw;
      leave_out(damage, "row");
      return false;
    }
  }

  /// Damage within, a cut too, costs all that was read there. `part` is such as "run" or "table".
  template <class Work>
  void read_part(const char* part, Work work) {
    const std::size_t before = readings.size();
    try {
      work();
    } catch (const Damage& damage) {
      readings.resize(before);
      leave_out(damage, part);
    }
  }

  /// Throws BadInput past the limit for one file.
  void leave_out(const Damage& damage, const char* part);

  const Vocabulary& vocabulary;
  const RanOn ran_on;
  std::vector<Reading> readings;
  /// Those that belong to no one figure.
  std::vector<Curve> curves;
  std::vector<Fact> facts;
  std::vector<Unmeasured> unmeasured;
  std::vector<BenchmarkRun> benchmarks;
  std::vector<std::string> remarks;
  /// Of the file being read, each with the kind of part that it cost.
  std::vector<std::pair<Damage, const char*>> losses;

 private:
  /// By the place in the log and the name.
  std::map<std::pair<Place, std::string>, Place> cards_;
  std::set<Place> taken_places_;
  std::set<std::string> told_;
};

/// Lower case, with one underscore for each run of other characters.
std::string slug(std::string_view name);

/// Sizes, each with seconds or bytes a second.
using Rows = std::vector<std::pair<double, double>>;
Curve size_curve(const char* base_unit, const Rows& rows);
/// It is false only where the last rate is within 5% of that at half the size.
bool may_still_rise(const Rows& rates);

/// "hip:N" for a card of AMD's, on which ports of NVIDIA's tools run, else "cuda:N".
Place gpu_at(std::int64_t index, std::string_view name = "");

}  // namespace hwlimits
