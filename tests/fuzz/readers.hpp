// Each reader of users' text, with what must hold for any input at all. The fuzzer and the unit tests both use
// these.
#pragma once

#include <map>
#include <string>

namespace hwlimits {

/// By name, which is also that of its folder in inputs/. One throws BadInput for text that it refuses; any other
/// exception is a fault.
const std::map<std::string, void (*)(const std::string&)>& readers();

}  // namespace hwlimits
