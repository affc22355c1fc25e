// How much a node has of each part that can fail and vanish.
#pragma once

#include <array>

#include "result/result.hpp"

namespace hwlimits {

struct Equipment {
  /// Adapters are the RDMA ports that are up, and their rate is that of the average one.
  enum Part { cores, ram, gpus, adapters, adapter_rate, parts };
  /// Absent where the result does not say.
  std::array<std::optional<double>, parts> amounts;

  bool has_less(Part part, const Equipment& other) const;
  /// Less of some part, and more of none.
  bool lacks_parts_of(const Equipment& other) const;
  /// Whether each part of which it has less comes in an amount that people order.
  bool is_ordinary_beside(const Equipment& richer) const;
  /// Such as "4 GPUs".
  std::string text(Part part) const;
  bool operator<(const Equipment& other) const { return amounts < other.amounts; }
};

Equipment equipment_of(const Result& result);

/// Gives the GPUs of `other` that `result` lacks. It goes by their addresses, since the others' numbers close the
/// gap.
std::vector<Place> missing_cards(const Result& result, const Result& other);

struct LostPart {
  /// Of the fact that counts it.
  const char* id;
  std::string text;
};

/// What `result` has less of than `other`, a sentence each. `whose` is such as "its peers have".
std::vector<LostPart> lost_parts(const Result& result, const Result& other, const std::string& whose);

}  // namespace hwlimits
