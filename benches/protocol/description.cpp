#include "protocol/description.hpp"

#include "result/json.hpp"
#include "support/error.hpp"

namespace hwlimits {

// NOLINTBEGIN: the library's macro
NLOHMANN_JSON_SERIALIZE_ENUM(Scope, {{Scope::whole_host, "host"},
                                     {Scope::each_device, "each_device"},
                                     {Scope::all_devices, "all_devices"},
                                     {Scope::ranks, "ranks"}})
// NOLINTEND

std::string to_json(const Description& description) {
  const Json metrics = list_of(description.metrics, [](const MetricSpec& metric) { return json_of(metric); });
  const Plan& plan = description.plan;
  Json facts = Json::object();
  for (const auto& [id, value] : plan.facts) facts[id.text()] = value;
  return dump({{"id", description.id},
               {"topic", description.topic},
               {"scope", description.scope},
               {"method_version", description.method_version},
               {"summary", description.summary},
               {"method", description.method},
               {"metrics", metrics},
               {"plan",
                {{"seconds", plan.seconds},
                 {"repeat_seconds", plan.repeat_seconds},
                 {"passes", plan.passes},
                 {"solo_share", plan.solo_share},
                 {"memory", plan.memory},
                 {"scratch", plan.scratch},
                 {"skip", plan.skip},
                 {"facts", facts}}}});
}

Description parse_description(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    const Json& plan = json.at("plan");
    Description description{.id = json.at("id"),
                            .topic = json.at("topic"),
                            .scope = json.at("scope"),
                            .method_version = json.at("method_version"),
                            .summary = json.at("summary"),
                            .method = json.at("method"),
                            .metrics = {},
                            .plan = {plan.at("seconds"),
                                     plan.at("repeat_seconds"),
                                     plan.at("memory"),
                                     plan.at("scratch"),
                                     plan.at("skip"),
                                     {},
                                     plan.at("passes"),
                                     plan.value("solo_share", 1.0)}};
    for (const auto& metric : json.at("metrics")) description.metrics.push_back(metric_spec_in(metric));
    for (const auto& fact : plan.at("facts").items())
      description.plan.facts[FactId::stored(fact.key())] = fact.value();
    return description;
  } catch (const Json::exception&) {
    throw Error("its answer to --describe is not a benchmark's description");
  }
}

}  // namespace hwlimits
