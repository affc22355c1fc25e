#pragma once

#include "judge/vocabulary.hpp"
#include "render/table.hpp"

namespace hwlimits {

/// One place's figures for the summary: each in the cell that its description names, and the rest by label below.
std::string place_tables(const Result& result, const std::string& place, const Vocabulary& vocabulary,
                         const Style& style);

}  // namespace hwlimits
