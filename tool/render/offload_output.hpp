#pragma once

#include "judge/offload/offload.hpp"
#include "render/table.hpp"

namespace hwlimits {

/// The bounds, with what the user asked about them.
struct OffloadAnswer {
  Offload plan;
  JobFamily family;
  /// Then the family's sizes are those of --size.
  bool is_preset = false;
  std::optional<double> per_second;
  /// The seconds that the user's own code takes.
  std::optional<double> measured;
};

std::string offload_as_text(const OffloadAnswer& answer, const Style& style);
std::string offload_as_json(const OffloadAnswer& answer);

}  // namespace hwlimits
