#include "mpi/step_search.hpp"

#include <array>

#include "analysis/ceilings.hpp"
#include "analysis/statistics.hpp"
#include "analysis/steps.hpp"

namespace hwlimits {
namespace {

/// Two sizes, timed in alternation.
struct Contrast {
  /// Each at its calmest, since other work only ever slows a message.
  std::vector<Point> points;
  double ratio = 1;
  /// The same round by round, and then the median.
  double usual_ratio = 1;
  /// For each message.
  std::array<double, 2> faults{};

  double added() const { return points[1].figure.value - points[0].figure.value; }

  SizeRange range() const { return {points[0].x, points[1].x, ratio}; }

  bool steps() const {
    const double sure = std::sqrt(least_step);
    return (ratio > least_step && usual_ratio > sure) || (ratio * least_step < 1 && usual_ratio * sure < 1);
  }
};

/// A step, and what its control experiments showed.
struct Sighting {
  Contrast contrast;
  double size = 0;
  Fields seen;
};

/// Times a step and its controls. It gives nothing where the step does not show.
using Trial = std::function<std::optional<Sighting>()>;

bool is_explained_by(const std::vector<SizeRange>& steps, const SizeRange& jump) {
  return std::any_of(steps.begin(), steps.end(), [&](const SizeRange& step) { return accounts_for(step, jump); });
}

class StepSearch {
 public:
  StepSearch(Lab& lab, Ranks& ranks) : lab_(lab), ranks_(ranks) {}

  /// The curve need not show this limit, so ask each size directly whether it waits for its receive.
  void find_eager_limit() {
    Bytes eager = 0;
    Bytes waiting = 1;
    // A pause on either rank can only make a send seem to wait, so a wait must repeat to count.
    const auto surely_waits = [&](Bytes size) {
      for (int attempt = 0; attempt < 2; ++attempt) {
        if (!ranks_.run({Exchange::late_receive, size}).waited) return false;
      }
      return true;
    };
    while (waiting <= ranks_.capacity() && !surely_waits(waiting)) eager = std::exchange(waiting, 2 * waiting);
    if (eager == 0 || waiting > ranks_.capacity()) {
      lab_.unmeasured("mpi.eager_limit",
                      eager == 0 ? "even one byte waits for its receive" : "no size waits for its receive");
      return;
    }
    while (waiting - eager > 1) {
      const Bytes middle = (eager + waiting) / 2;
      (surely_waits(middle) ? waiting : eager) = middle;
    }
    lab_.record("mpi.eager_limit", exactly(static_cast<double>(eager)), ranks_.pair_conditions());
    const auto size = static_cast<double>(waiting);
    Fields seen{{"starts_waiting", true}};
    // A setting counts the library's header too.
    for (const auto& [name, value] : library_settings("eager")) {
      if (value >= eager && value <= eager + 256 && !seen.contains("setting") &&
          name.find("rndv") == std::string::npos)
        seen.insert({{"setting", name}, {"setting_value", value}});
    }
    const Contrast found = contrast(Exchange::ping_pong, {size - 1, size});
    sharp_.push_back(found.range());
    write_down({found, size, seen});
  }

  void follow_jumps(Exchange exchange, const std::vector<Point>& curve) {
    // One slow pass widens a point's interval and must not hide a step, so the search goes by the values alone.
    std::vector<Point> values;
    for (const auto& point : curve) values.push_back({point.x, {.value = point.figure.value}});
    const auto in_every_pass = find_jumps(curve);
    for (const auto& jump : find_jumps(values)) {
      // Small blocks come from the heap, so their steps are those of the other curve.
      if (exchange == Exchange::allocating && jump.above < 64 * KiB) continue;
      if (is_explained_by(sharp_, jump)) continue;
      // Large messages are slow to time, and thresholds are round numbers, as the curve's sizes are.
      const bool is_large = jump.above > 4 * MiB;
      if (is_large && confirm(exchange, {jump.above / 64 * 63, jump.above}, jump)) continue;
      const std::size_t rounds = is_large ? 1 : 5;
      if (pin_down(exchange, jump, rounds) || !is_explained_by(in_every_pass, jump)) continue;
      // One stall can send a bisection into the wrong half, so a search that ends on no step is made again.
      if (pin_down(exchange, jump, 3 * rounds)) continue;
      Contrast loose{.points = {}, .ratio = jump.ratio};
      std::copy_if(curve.begin(), curve.end(), std::back_inserter(loose.points),
                   [&](const Point& point) { return point.x == jump.below || point.x == jump.above; });
      loose_.push_back(loose);
    }
  }

  /// A step counts only if it shows again, after the other searches. Of each control, the reading that says less
  /// for a cause stands.
  void record_what_repeats() {
    for (const auto& [first, trial] : trials_) {
      auto again = trial();
      // A disturbance may have spoilt the second try as well as made the first, so a third decides.
      if (!again) again = trial();
      if (!again) continue;
      for (const char* control : {"copy_share", "reused_ratio", "rotating_ratio"}) {
        if (const auto earlier = number_in(first.seen, control); earlier > number_in(again->seen, control))
          again->seen[control] = earlier.value_or(0);
      }
      write_down(*again);
    }
  }

  /// A jump that every pass shows is never dropped in silence.
  void record_loose_jumps() {
    for (const auto& jump : loose_) {
      if (is_explained_by(gradual_, jump.range())) continue;
      write_down({jump, jump.range().above, {{"unconfirmed", true}}});
      // The other curve may show it too.
      gradual_.push_back(jump.range());
    }
  }

  /// If a cache causes it, the smaller size becomes as slow once its buffers no longer stay there.
  void follow_slump(const std::vector<Point>& curve) {
    const auto slump = find_slump(curve);
    if (!slump || is_known({*slump->size.low, *slump->size.high})) return;
    const auto trial = [this, range = slump->range, size = slump->size.value]() -> std::optional<Sighting> {
      const double sizes = range.above / range.below;
      Contrast found = contrast(Exchange::ping_pong, range, 3);
      found.ratio /= sizes;
      if (found.ratio < least_step) return {};
      const auto small = static_cast<Bytes>(range.below);
      const Order lap{Exchange::rotating, small, ranks_.capacity() / small};
      const double rotating = std::min(median(ranks_.run(lap).trips), median(ranks_.run(lap).trips));
      return Sighting{found,
                      std::round(size),
                      {{"gradual", true}, {"rotating_ratio", found.points[1].figure.value / rotating / sizes}}};
    };
    if (const auto first = trial()) {
      gradual_.push_back(first->contrast.range());
      trials_.emplace_back(*first, trial);
    }
  }

 private:
  /// Narrows the jump by bisection. False where no step is left at the end.
  bool pin_down(Exchange exchange, const SizeRange& jump, std::size_t rounds) {
    const auto range = narrow(jump, [&](const std::vector<double>& sizes) {
      std::vector<double> times;
      // Noise only ever slows a message.
      for (const auto& series : time(exchange, sizes, rounds))
        times.push_back(std::ranges::min(series.figure.samples));
      // A large message's time grows with its size, so a range in which it does no more holds no step.
      const double rise = times.back() / times.front() / (sizes.back() / sizes.front());
      const bool has_faded = sizes.front() >= MiB && std::max(rise, 1 / rise) < least_step;
      return has_faded ? std::vector<double>() : times;
    });
    if (!range) return false;
    if (is_known(*range) && (exchange != Exchange::allocating || range->above < MiB)) return true;
    return confirm(exchange, *range);
  }

  /// Runs the controls on a step within that range. False where there is none, or too little of the `jump`.
  bool confirm(Exchange exchange, const SizeRange& range, const std::optional<SizeRange>& jump = {}) {
    const auto trial = [=, this]() -> std::optional<Sighting> {
      const Contrast found = contrast(exchange, range);
      if (!found.steps() || (jump && !accounts_for(found.range(), *jump))) return {};
      Fields seen{{"copy_share", contrast(Exchange::local_copy, range, 2).added() / found.added()}};
      if (exchange == Exchange::allocating) {
        seen["reused_ratio"] = contrast(Exchange::ping_pong, range, 2).ratio;
        seen["faults_below"] = found.faults[0];
        seen["faults_above"] = found.faults[1];
      }
      return Sighting{found, range.above, seen};
    };
    const auto first = trial();
    if (!first) return false;
    sharp_.push_back(first->contrast.range());
    trials_.emplace_back(*first, trial);
    return true;
  }

  std::vector<Series> time(Exchange exchange, const std::vector<double>& sizes, std::size_t rounds) {
    const Order largest = ranks_.lasting(lab_.sample_seconds(0.5e-3), {exchange, static_cast<Bytes>(sizes.back())});
    std::vector<Order> orders;
    for (const double size : sizes) {
      // A much smaller message needs more trips, or it is timed in the caches that the largest has just emptied.
      const auto times_smaller = static_cast<std::uint64_t>(std::min(sizes.back() / size, 32.0));
      orders.push_back({exchange, static_cast<Bytes>(size), largest.repeats * times_smaller});
    }
    return ranks_.alternate(orders, rounds);
  }

  Contrast contrast(Exchange exchange, const SizeRange& range, std::size_t rounds = 0) {
    if (rounds == 0) rounds = range.above > 4 * MiB ? 2 : 11;
    const auto sides = time(exchange, {range.below, range.above}, rounds);
    std::vector<double> ratios;
    for (std::size_t i = 0; i < rounds; ++i)
      ratios.push_back(sides[1].figure.samples[i] / sides[0].figure.samples[i]);
    const Figure below = ceiling_of(sides[0].figure.samples, Better::lower);
    const Figure above = ceiling_of(sides[1].figure.samples, Better::lower);
    return {{{range.below, below}, {range.above, above}},
            above.value / below.value,
            median(ratios),
            {sides[0].faults, sides[1].faults}};
  }

  bool is_known(const SizeRange& range) const {
    return std::any_of(sharp_.begin(), sharp_.end(),
                       [&](const SizeRange& step) { return step.below < range.above && range.below < step.above; });
  }

  void write_down(Sighting step) {
    step.seen.insert({{"size", step.size}, {"ratio", step.contrast.ratio}});
    lab_.record({.id = CurveId("mpi.step.").member(std::to_string(++written_)),
                 .label = "Either side of a step",
                 .x_unit = unit::bytes,
                 .unit = unit::seconds,
                 .conditions = step.seen,
                 .points = step.contrast.points});
  }

  Lab& lab_;
  Ranks& ranks_;
  std::vector<SizeRange> sharp_;
  std::vector<SizeRange> gradual_;
  /// Jumps in which no search found a sharp step.
  std::vector<Contrast> loose_;
  /// Each step as it was first seen, and how to time it again.
  std::vector<std::pair<Sighting, Trial>> trials_;
  int written_ = 0;
};

}  // namespace

void search_for_steps(Lab& lab, Ranks& ranks, const std::vector<Point>& reused,
                      const std::vector<Point>& allocating) {
  StepSearch search(lab, ranks);
  search.find_eager_limit();
  search.follow_jumps(Exchange::ping_pong, reused);
  search.follow_slump(reused);
  search.follow_jumps(Exchange::allocating, allocating);
  search.record_what_repeats();
  search.record_loose_jumps();
}

}  // namespace hwlimits
