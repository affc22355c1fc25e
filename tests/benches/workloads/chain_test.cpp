#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "workloads/chain.hpp"

namespace hwlimits {
namespace {

/// Follows the pointers themselves, from the first line that is on the cycle.
std::size_t cycle_length(const Chain& chain) {
  const auto words = chain.memory().as<void*>();
  const auto start = std::find_if(words.begin(), words.end(),
                                  [](void* word) { return reinterpret_cast<std::uintptr_t>(word) > 1; });
  std::set<void*> seen;
  void* at = &*start;
  while (seen.insert(at).second) at = *static_cast<void**>(at);
  return at == &*start ? seen.size() : 0;
}

RC_GTEST_PROP(Chain, IsOneCycleThroughEveryLine, ()) {
  const auto lines = *rc::gen::resize(100, rc::gen::inRange<Bytes>(1, 700));
  const auto spacing = *rc::gen::element<Bytes>(64, 4096);
  const int layout = *rc::gen::resize(100, rc::gen::inRange(0, 3));
  Chain chain(lines * spacing, 64, Pages::base);
  if (layout == 0) {
    chain.link_random((lines + 1) / 2 * 64);
    chain.link_random(lines * 64);
  }
  if (layout == 1) chain.link_in_groups(lines * 64, 4096);
  if (layout == 2) chain.link_spaced(lines, spacing);
  RC_ASSERT(cycle_length(chain) == lines);
}

}  // namespace
}  // namespace hwlimits
