#include "mpi/step_search.hpp"

#include "analysis/statistics.hpp"
#include "analysis/steps.hpp"

namespace hwlimits {
namespace {

/// Two sizes, timed in alternation.
struct Contrast {
  std::vector<Point> points;
  /// The larger size's time over the smaller's, round by round.
  Figure ratio;

  double added() const { return points[1].figure.value - points[0].figure.value; }

  SizeRange range() const { return {points[0].x, points[1].x, ratio.value}; }

  bool steps() const {
    const double sure = std::sqrt(least_step);
    // Of six rounds the interval is the whole range, so a step this clear may have one stalled round against it.
    return ratio.value > 2 || (ratio.value > least_step && *ratio.low > sure) ||
           (ratio.value * least_step < 1 && *ratio.high * sure < 1);
  }
};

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
    write_down(found, size, seen);
  }

  void follow_jumps(Exchange exchange, const std::vector<Point>& curve) {
    for (const auto& jump : find_jumps(curve)) {
      // Small blocks come from the heap, so their steps are those of the other curve.
      if (exchange == Exchange::allocating && jump.above < 64 * KiB) continue;
      if (is_explained_by(sharp_, jump)) continue;
      // Large messages are slow to time, and thresholds are round numbers, as the curve's sizes are.
      const bool is_large = jump.above > 4 * MiB;
      if (is_large && confirm(exchange, {jump.above / 64 * 63, jump.above}, jump)) continue;
      const std::size_t rounds = is_large ? 1 : 5;
      // One stall can send a bisection into the wrong half, so a search that ends on no step is made again.
      if (pin_down(exchange, jump, rounds) || pin_down(exchange, jump, 3 * rounds)) continue;
      Contrast loose{.points = {}, .ratio = {.value = jump.ratio}};
      std::copy_if(curve.begin(), curve.end(), std::back_inserter(loose.points),
                   [&](const Point& point) { return point.x == jump.below || point.x == jump.above; });
      loose_.push_back(loose);
    }
  }

  /// A jump that a curve shows is never dropped in silence.
  void record_loose_jumps() {
    for (const auto& jump : loose_) {
      if (is_explained_by(gradual_, jump.range())) continue;
      write_down(jump, jump.range().above, {{"unconfirmed", true}});
      // The other curve may show it too.
      gradual_.push_back(jump.range());
    }
  }

  /// If a cache causes it, the smaller size becomes as slow once its buffers no longer stay there.
  void follow_slump(const std::vector<Point>& curve) {
    const auto slump = find_slump(curve);
    if (!slump || is_known({*slump->size.low, *slump->size.high})) return;
    const SizeRange& range = slump->range;
    const double sizes = range.above / range.below;
    Contrast found = contrast(Exchange::ping_pong, range, min_samples);
    found.ratio.value /= sizes;
    if (found.ratio.value < least_step) return;
    const Order lap{Exchange::rotating, static_cast<Bytes>(range.below),
                    ranks_.capacity() / static_cast<Bytes>(range.below)};
    const double rotating = lab_.sample([&] { return ranks_.run(lap).seconds; }, 3).value;
    gradual_.push_back(found.range());
    write_down(found, std::round(slump->size.value),
               {{"gradual", true}, {"rotating_ratio", found.points[1].figure.value / rotating / sizes}});
  }

 private:
  /// Narrows the jump by bisection. False where no step is left at the end.
  bool pin_down(Exchange exchange, const SizeRange& jump, std::size_t rounds) {
    const SizeRange range = narrow(jump, [&](const auto& sizes) {
      std::vector<double> times;
      // Noise only ever slows a message.
      for (const auto& figure : time(exchange, sizes, rounds))
        times.push_back(*std::min_element(figure.samples.begin(), figure.samples.end()));
      return times;
    });
    if (is_known(range) && (exchange != Exchange::allocating || range.above < MiB)) return true;
    return confirm(exchange, range);
  }

  /// Runs the controls on a step within that range. False where there is none, or too little of the `jump`.
  bool confirm(Exchange exchange, const SizeRange& range, const std::optional<SizeRange>& jump = {}) {
    const Contrast found = contrast(exchange, range);
    if (!found.steps() || found.added() == 0 || (jump && !accounts_for(found.range(), *jump))) return false;
    Fields seen{{"copy_share", contrast(Exchange::local_copy, range, 3).added() / found.added()}};
    if (exchange == Exchange::allocating) {
      seen["reused_ratio"] = contrast(Exchange::ping_pong, range, 3).ratio.value;
      seen["faults_below"] = ranks_.run({exchange, static_cast<Bytes>(range.below)}).faults;
      seen["faults_above"] = ranks_.run({exchange, static_cast<Bytes>(range.above)}).faults;
    }
    sharp_.push_back(found.range());
    write_down(found, range.above, seen);
    return true;
  }

  std::vector<Figure> time(Exchange exchange, const std::vector<double>& sizes, std::size_t rounds) {
    const Order largest = ranks_.lasting(lab_.sample_seconds(1e-3), {exchange, static_cast<Bytes>(sizes.back())});
    std::vector<Order> orders;
    for (const double size : sizes) {
      // A much smaller message needs more trips, or it is timed in the caches that the largest has just emptied.
      const auto times_smaller = static_cast<std::uint64_t>(std::min(sizes.back() / size, 32.0));
      orders.push_back({exchange, static_cast<Bytes>(size), largest.repeats * times_smaller});
    }
    std::vector<Figure> figures;
    for (const auto& series : ranks_.alternate(orders, rounds)) figures.push_back(series.figure);
    return figures;
  }

  Contrast contrast(Exchange exchange, const SizeRange& range, std::size_t rounds = 0) {
    if (rounds == 0) rounds = range.above > 4 * MiB ? min_samples : 21;
    const auto figures = time(exchange, {range.below, range.above}, rounds);
    std::vector<double> ratios;
    for (std::size_t i = 0; i < rounds; ++i) ratios.push_back(figures[1].samples[i] / figures[0].samples[i]);
    return {{{range.below, figures[0]}, {range.above, figures[1]}}, median_of(ratios)};
  }

  bool is_known(const SizeRange& range) const {
    return std::any_of(sharp_.begin(), sharp_.end(),
                       [&](const SizeRange& step) { return step.below < range.above && range.below < step.above; });
  }

  void write_down(const Contrast& found, double size, Fields seen) {
    seen.insert({{"size", size}, {"ratio", found.ratio.value}});
    lab_.record({.id = fmt::format("mpi.step.{}", ++written_),
                 .label = "Either side of a step",
                 .x_unit = unit::bytes,
                 .unit = unit::seconds,
                 .conditions = std::move(seen),
                 .points = found.points});
  }

  Lab& lab_;
  Ranks& ranks_;
  std::vector<SizeRange> sharp_;
  std::vector<SizeRange> gradual_;
  /// Jumps in which no search found a sharp step.
  std::vector<Contrast> loose_;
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
  search.record_loose_jumps();
}

}  // namespace hwlimits
