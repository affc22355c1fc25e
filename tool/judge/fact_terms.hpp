#pragma once

#include "judge/vocabulary.hpp"

namespace hwlimits {

/// The facts that a spec may name. They are read and not measured, so no benchmark describes them.
std::vector<Term> fact_terms();

}  // namespace hwlimits
