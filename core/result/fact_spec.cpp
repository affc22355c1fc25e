#include "result/fact_spec.hpp"

#include <mutex>
#include <set>

namespace hwlimits {

std::string_view interned(std::string_view text) {
  static std::mutex guard;
  static std::set<std::string, std::less<>> texts;
  const std::lock_guard lock(guard);
  const auto found = texts.find(text);
  return found != texts.end() ? *found : *texts.emplace(text).first;
}

const FactSpec& spec_of(FactId id) {
  static constexpr FactSpec unknown{.id = "", .type = FactType::text, .privacy = Privacy::secret};
  const FactSpec* listed = id.description();
  return listed != nullptr ? *listed : unknown;
}

}  // namespace hwlimits
