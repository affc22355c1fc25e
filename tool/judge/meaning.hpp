#pragma once

#include "result/result.hpp"

namespace hwlimits {

/// The conditions that change what a figure means, with its benchmark's method version. Figures are comparable only
/// where these agree.
Fields meaning_of(const Metric& metric, const MetricSpec& spec, const Result& result);
/// The same without `lower_bound`. A benchmark may set that by the value itself, so sorting like measurements by it
/// would part the fast from the slow.
Fields setup_of(const Metric& metric, const MetricSpec& spec, const Result& result);

/// Such as "page size 4 KiB against 2 MiB", for each key in which they differ.
std::vector<std::string> differences(const Fields& own, const Fields& other);

bool has_finding(const Result& result, std::string_view id);

}  // namespace hwlimits
