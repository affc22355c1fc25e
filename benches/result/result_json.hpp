#pragma once

#include <string>
#include <string_view>

#include "result/result.hpp"
#include "result/units.hpp"

namespace hwlimits {

inline constexpr Bytes max_result_bytes = 64 * MiB;

/// Strict JSON in every locale, one record a line so that results diff well.
std::string to_json(const Result& result);

/// Throws BadInput that names `source` and the place of the fault.
Result parse_result(std::string_view text, const std::string& source);

}  // namespace hwlimits
