#pragma once

#include "judge/compare/compare.hpp"
#include "render/table.hpp"
#include "result/json.hpp"

namespace hwlimits {

std::string comparison_as_text(const Comparison& comparison, const Style& style);
std::string comparison_as_markdown(const Comparison& comparison);
/// A row for each figure of each machine.
std::string comparison_as_csv(const Comparison& comparison);
Json comparison_json(const Comparison& comparison);
std::string comparison_as_json(const Comparison& comparison);

}  // namespace hwlimits
