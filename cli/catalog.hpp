// The benchmark binaries that lie beside this program.
#pragma once

#include <string>
#include <vector>

#include "harness/description.hpp"
#include "harness/options.hpp"
#include "machine/files.hpp"

namespace hwlimits {

struct Entry {
  Path binary;
  Description description;
  /// Why the binary could not describe itself; empty when it did.
  std::string fault{};
};

Entry describe_binary(const Path& binary, const Options& options);

/// The benchmarks that `what` names by topic or id, or all of them, in the order that they run. Throws BadInput
/// for a name that is neither.
std::vector<Entry> find_benchmarks(const std::vector<std::string>& what, const Options& options);

}  // namespace hwlimits
