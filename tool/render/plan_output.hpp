#pragma once

#include "render/table.hpp"
#include "runner/plan.hpp"

namespace hwlimits {

std::string plan_as_text(const RunPlan& run, const Options& options, const Style& style);
std::string plan_as_json(const RunPlan& run, const Options& options);

}  // namespace hwlimits
