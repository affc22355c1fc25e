// How far two runs of one machine lie apart beyond their own intervals, which cover only the seconds that they
// took. All widths are 95% half-widths of a logarithm.
#pragma once

#include "result/result.hpp"

namespace hwlimits {

/// Then its own interval holds the drift from second to second, and less is allowed for.
bool spans_passes(const Metric& metric);
/// Whether other guests use the hardware behind this figure.
bool is_shared(const Metric& metric, const Result& result);

/// What to allow for one run when nothing more is known.
double usual_drift(const Metric& metric, Scatter kind, const Result& result);

/// Whether both may be one virtual machine, whose neighbours change from minute to minute.
bool is_same_guest(const Result& a, const Result& b);

/// How unevenly the figures moved between two runs. A real change moves a few related figures, or all alike; busy
/// neighbours move most of them, each its own way. `gains` are logarithms, positive for better. 0 for a calm pair.
double scatter_of(std::vector<double> gains);

/// What to allow for this figure in a pair with that scatter.
double drift_from_scatter(const Metric& metric, Scatter kind, double scatter);

}  // namespace hwlimits
