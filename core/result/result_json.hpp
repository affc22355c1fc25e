#pragma once

#include <string>
#include <string_view>

#include "result/result.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace hwlimits {

inline constexpr Bytes max_result_bytes = 64 * MiB;

/// Strict JSON in every locale, one record a line so that results diff well.
std::string to_json(const Result& result);

/// Throws BadInput for more records than any machine has: they are looked up one by one, so their cost would grow
/// with the square. The cells of a matrix, which a cluster has by the million, are not limited.
void refuse_oversized(const Result& result);

/// Sound JSON, but no result.
struct OtherKind : BadInput {
  using BadInput::BadInput;
};

/// Throws BadInput that names `source` and the place of the fault.
Result parse_result(std::string_view text, const std::string& source);

}  // namespace hwlimits
