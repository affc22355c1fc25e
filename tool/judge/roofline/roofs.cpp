#include "judge/roofline/roofs.hpp"

#include <algorithm>

namespace hwlimits {

std::vector<MeasuredRoof> roofs_of(const Result& result, const std::string& place, RoofKind kind,
                                   const Vocabulary& vocabulary) {
  std::vector<MeasuredRoof> roofs;
  for (const auto& metric : result.metrics) {
    if (metric.on != place || !(metric.figure.value > 0)) continue;
    const Roof& roof = vocabulary.spec_of(metric.id).roof;
    if (roof.kind != kind) continue;
    const auto same =
        std::find_if(roofs.begin(), roofs.end(), [&](const MeasuredRoof& one) { return one.roof == roof; });
    if (same == roofs.end()) {
      roofs.push_back({roof, &metric});
    } else if (metric.figure.value > same->metric->figure.value) {
      same->metric = &metric;
    }
  }
  std::stable_sort(roofs.begin(), roofs.end(), [](const MeasuredRoof& a, const MeasuredRoof& b) {
    return a.metric->figure.value < b.metric->figure.value;
  });
  return roofs;
}

}  // namespace hwlimits
