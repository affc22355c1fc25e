// A machine's inventory as a folder that a user can send, and that gives the same facts anywhere.
//
//   system/       the files of /sys, /proc and /run that were read
//   topology.xml  hwloc's view of the allowed CPUs
//   answers.json  the facts that come from calls and not from files, such as the cards', as a result
#pragma once

#include <functional>

#include "machine/files.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// Reads this machine, and saves it without names or serial numbers in a new or empty folder. `ask_cards` gives the
/// cards' facts. Returns the inventory as it was read.
Result capture_machine(const Path& folder, Result inventory, const std::function<std::vector<Fact>()>& ask_cards);

/// Gives the inventory of a captured machine. The process must not have read its own machine, and cannot
/// afterwards.
Result replay_machine(const Path& folder);

}  // namespace hwlimits
