#include "memory/host/ladder.hpp"

#include <algorithm>

#include "harness/sampling.hpp"
#include "machine/clock.hpp"
#include "support/text.hpp"

namespace hwlimits {

std::vector<Bytes> ladder_sizes(Bytes largest, unsigned per_octave) {
  auto sizes = size_sweep(4 * KiB, std::min(largest, 64 * MiB), per_octave);
  for (const Bytes size : size_sweep(64 * MiB, largest, per_octave > 2 ? per_octave : 1)) {
    if (size > sizes.back() && (size == largest || size < largest / 4 * 3)) sizes.push_back(size);
  }
  return sizes;
}

Figure chase(const Lab& lab, Chain& chain, std::size_t samples, double sample_seconds) {
  const auto loads = chain.loads_for(lab.sample_seconds(sample_seconds));
  return lab.calm_sample([&] { return chain.seconds_per_load(loads); }, samples);
}

std::vector<Point> sweep_latency(const Lab& lab, Chain& chain, const std::vector<Bytes>& sizes,
                                 const std::function<void(Bytes)>& link) {
  std::vector<Point> curve;
  for (const Bytes size : sizes) {
    link(size);
    curve.push_back({static_cast<double>(size), chase(lab, chain, lab.point_samples(), brief_sample)});
  }
  return curve;
}

std::vector<Point> climb_ladder(const Lab& lab, Chain& chain, Bytes largest) {
  const auto link = [&](Bytes size) { chain.link_random(size); };
  auto curve = sweep_latency(lab, chain, ladder_sizes(largest, 2), link);
  std::vector<Bytes> between;
  for (const Bytes size : ladder_sizes(largest, lab.by_effort(4, 4, 8))) {
    const auto above = std::find_if(curve.begin(), curve.end(),
                                    [&](const Point& point) { return point.x >= static_cast<double>(size); });
    if (above->x == static_cast<double>(size)) continue;
    // Small sizes cost next to nothing.
    const double below = (above - 1)->figure.value;
    if (size < 2 * MiB || (below < slowest_cache && above->figure.value > 1.15 * below)) between.push_back(size);
  }
  append(curve, sweep_latency(lab, chain, between, link));
  std::sort(curve.begin(), curve.end(), [](const Point& a, const Point& b) { return a.x < b.x; });
  // Whoever shares the core shares its caches too, and stays longer than a point's own retakes last.
  const auto is_spoilt = [](const Point& point) { return point.figure.disturbed && point.x <= 4 * MiB; };
  for (const double until = now_seconds() + lab.sample_seconds(0.2);
       now_seconds() < until && std::any_of(curve.begin(), curve.end(), is_spoilt);) {
    for (auto& point : curve) {
      if (is_spoilt(point) && now_seconds() < until)
        point = sweep_latency(lab, chain, {static_cast<Bytes>(point.x)}, link).front();
    }
  }
  return curve;
}

}  // namespace hwlimits
