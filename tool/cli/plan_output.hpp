#pragma once

#include "render/document.hpp"
#include "runner/plan.hpp"

namespace hwlimits {

Document plan_document(const RunPlan& run, const Options& options);
Json plan_json(const RunPlan& run, const Options& options);

}  // namespace hwlimits
