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
    // A script need give only its id and its metrics.
    const Json plan = json.value("plan", Json::object());
    const std::string id = json.at("id");
    Description description{.id = id,
                            .topic = json.value("topic", id.substr(0, id.find('-'))),
                            .scope = json.value("scope", Scope::whole_host),
                            .method_version = json.value("method_version", 1),
                            .summary = json.value("summary", ""),
                            .method = json.value("method", ""),
                            .metrics = {},
                            .plan = {plan.value("seconds", 1.0),
                                     plan.value("repeat_seconds", 0.0),
                                     plan.value("memory", Bytes{0}),
                                     plan.value("scratch", Bytes{0}),
                                     plan.value("skip", ""),
                                     {},
                                     plan.value("passes", 1U),
                                     plan.value("solo_share", 1.0)}};
    for (const auto& metric : json.at("metrics")) description.metrics.push_back(metric_spec_in(metric));
    const Json facts = plan.value("facts", Json::object());
    for (const auto& fact : facts.items()) description.plan.facts[FactId::stored(fact.key())] = fact.value();
    return description;
  } catch (const Json::exception&) {
    throw Error("its answer to --describe is not a benchmark's description");
  }
}

}  // namespace hwlimits
