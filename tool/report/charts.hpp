// Chooses a page's charts, and finishes their words and numbers, so that Python only draws. Each `drawing` is the
// argument of one function of reports/hwlimits/drawing, which its `kind` names.
#pragma once

#include <string>
#include <vector>

#include "judge/compare/compare.hpp"
#include "judge/roofline/roofline.hpp"
#include "render/document.hpp"

namespace hwlimits {

/// One place of one machine, as one colour of a chart.
struct Series {
  const Result* result;
  Place place;
  /// It keeps its colour and its marker throughout a report.
  std::size_t colour = 0;
  /// Empty where it has the chart to itself.
  std::string name{};
  /// Whether it is a card that differs from its like.
  bool is_odd = false;

  /// Gives the keys of a line that has its look.
  Json look(const std::string& suffix = {}) const;
};

/// A kernel of the user's, with its number in their table.
struct NumberedKernel {
  const PlacedKernel* placed;
  const Result* machine;
  std::size_t number;
};

struct ChartContext {
  const Vocabulary& vocabulary;
  std::vector<NumberedKernel> kernels{};
};

/// Gives a unit with its prefixes, from which an axis chooses as its range requires.
Json unit_data(const std::string& base_unit);
Json axis_data(const std::string& name, const std::string& base_unit, AxisScale scale);

/// Draws every curve of these places of one machine. Several places share each chart.
Attachments curve_charts(const std::vector<Series>& places);
/// Overlays several machines' main curves, and any that no chart describes, such as another tool's.
Attachments compared_curve_charts(const std::vector<Series>& machines);
Attachments heat_maps(const Result& result, const Vocabulary& vocabulary);

/// These two give nothing where the place lacks the figures.
Attachments roofline_chart(const Series& place, const ChartContext& context);
Attachments ladder_chart(const Series& place, const Vocabulary& vocabulary);
Attachments compared_rooflines(const std::vector<Series>& places, const ChartContext& context);
Attachments compared_ladders(const std::vector<Series>& places, const Vocabulary& vocabulary);
/// Draws the ratios of the headline figures.
Attachments ratio_chart(const Comparison& comparison);
/// Draws each headline figure as sorted bars, with its caveats in the caption.
Attachments bar_charts(const Comparison& comparison);

}  // namespace hwlimits
