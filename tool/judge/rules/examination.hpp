// What every rule works with: a result indexed by its parts, and the ways to yield an assessment.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/facts.hpp"
#include "judge/rules/floors.hpp"
#include "judge/rules/parts.hpp"
#include "judge/rules/rules.hpp"
#include "judge/trust.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// The host's, a card's or a network port's share of a result. It is indexed, because a fleet judges thousands.
struct Part {
  Place place;
  std::map<FactId, const Value*> facts{};
  std::map<std::string_view, const Metric*> metrics{};
  PartName name{""};

  const Metric* metric(std::string_view id) const;
  bool has(FactId id) const { return facts.contains(id); }
  std::optional<double> number(FactId id) const { return has(id) ? facts.at(id)->number() : std::nullopt; }
  /// Gives nothing for zero either, which no rating is.
  std::optional<double> rating(FactId id) const { return number(id) > 0 ? number(id) : std::nullopt; }
  std::string text(FactId id) const { return has(id) ? facts.at(id)->text() : ""; }
  bool holds(FactId id) const { return text(id) == "yes"; }
  /// Whether it is only a piece of a card: a MIG slice, an AMD partition or a virtual GPU.
  bool is_slice() const;
  /// A virtual GPU may get only a share of the time, so not even its own units have a rating.
  bool is_virtual_gpu() const;
};

/// Shares of a rating. Healthy parts lie between the first two, and only what is under `least` fails.
struct Band {
  double usual_low;
  double usual_high;
  double least;

  /// Such as "66 to 85% is normal".
  std::string text() const;
};

/// What passes a check, and why. Only `high` bounds a cost.
struct Bounds {
  std::string basis;
  std::optional<double> low{};
  std::optional<double> high{};
  /// This makes the rating uncertain: a figure that misses its bound then warns, and fails only beyond this.
  std::optional<double> floor{};
};

/// The other work that may have lowered a figure, beyond its interval.
enum class Allowance { none, other_programs, shared_cores };

struct Examination {
  explicit Examination(const Result& examined);

  const Result& result;
  Part host{hwlimits::host};
  /// Devices that are CPUs are left out.
  std::vector<Part> cards;
  std::vector<Part> ports;
  bool is_virtual;
  std::deque<Assessment> assessments;
  /// That of the rules at work, which their assessments get.
  Area area = Area::none;

  /// These two yield a finding that no check stands behind.
  void note(const Place& on, const char* finding, std::string message, Fields evidence = {});
  void warn(const Place& on, const char* finding, std::string message, Fields evidence = {});

  /// A figure passes, fails, or is inconclusive where noise could explain its shortfall.
  Assessment& hold(const Metric& metric, std::string label, Bounds bounds, Allowance allowance);
  /// This is for a figure that has no rating, for the given reason. Its unit says which way the floor bounds it.
  Assessment& hold_to_floor(const Metric& metric, const std::string& label, double floor, const std::string& reason,
                            const std::string& advice);
  Assessment& check(const Part& part, FactId id, Verdict verdict, Bounds bounds);
  /// Lists a figure as not judged.
  void decline(const Metric& metric, std::string label, std::string reason);
  Assessment& add(Assessment assessment);

  /// A guest's user cannot reach the BIOS, the slots or the fans, and is told whom to ask instead.
  std::string on_site_remedy(const std::string& remedy) const;
  bool has_rdma_port() const;
  CpuPart cpu() const;
  /// The same model through the same back end, the card itself among them.
  std::vector<const Part*> cards_like(const Part& card) const;
  /// The compute cards on the PCI bus that are not among `cards`.
  std::size_t unlisted_cards() const;
  bool has_found(std::string_view finding) const;
};

/// Gives `verdict` where the problem is there, and PASS otherwise.
inline Verdict if_so(bool is_there, Verdict verdict) { return is_there ? verdict : Verdict::pass; }

inline double ratio(const Metric& a, const Metric& b) { return a.figure.value / b.figure.value; }
inline std::string hertz_text(double clock) { return format_quantity(clock, unit::hertz); }
inline std::string rate_text(double rate) { return format_quantity(rate, unit::bandwidth); }

/// A rate or a clock under this share of its start has fallen by twice what sound parts differ by.
inline constexpr double share_after_a_fall = 1 - 2 * usual_least_difference;
/// Half the channels or lanes cost a factor of 2, while a quick run on a cold node, or a sound card on a far
/// socket, loses up to a quarter. A part that is slower than its own past or its like by this factor is at fault.
inline constexpr double gross_slowdown = 1.5;
/// A change of clock can raise a reason for throttling for a poll or two (nvml.h).
inline constexpr double fewest_throttled_polls = 3;

/// The lowest clocks that healthy parts hold under vector load, as shares of the rated ones.
double least_cpu_clock_share(const Examination& exam);
double least_gpu_clock_share(const Part& card, bool is_matrix_load);
std::optional<double> cpu_base_clock(const Examination& exam);
/// Whether a setting holds the clock down. That setting warns, and the part's rated clock is then not due.
bool is_cpu_set_slow(const Examination& exam);
bool is_card_set_slow(const Part& card);
/// The base clock, unless a setting holds the clock down.
std::optional<double> due_cpu_clock(const Examination& exam);
/// What is normal among the rates of two or more like cards or links.
double typical_of_like_parts(const std::vector<double>& rates);
/// These say why a clock was low, as far as the system has told, and what to do.
std::string slow_cpu_advice(const Examination& exam);
std::string slow_card_advice(const Examination& exam, const Part& card);

// Each of these has the rules of one file.
void judge_run(Examination& exam);
void judge_long_loads(Examination& exam);
void judge_cpu(Examination& exam);
void judge_caches_and_pages(Examination& exam);
void judge_ram(Examination& exam);
void judge_disk(Examination& exam);
void judge_cards(Examination& exam);
void judge_card_use(Examination& exam);
void judge_card_links(Examination& exam);
void judge_nvlinks(Examination& exam);
void judge_like_cards(Examination& exam);
void judge_mpi_steps(Examination& exam);
void judge_mpi(Examination& exam);
void judge_counters(Examination& exam);
void judge_settings(Examination& exam);
void judge_by_yardsticks(Examination& exam, const Yardsticks& yardsticks);

/// Call it after all rules.
Coverage coverage_of(const Examination& exam, const Yardsticks& yardsticks);

}  // namespace hwlimits
