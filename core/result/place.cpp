#include "result/place.hpp"

#include <utility>

namespace hwlimits {
namespace {

constexpr std::string_view port_in_node = "/port:";

}  // namespace

Place Place::in_node(const std::string& name) const {
  return *this == host ? node(name) : Place(node(name).text() + "/" + text());
}

Place::Kind Place::kind() const {
  static constexpr std::pair<std::string_view, Kind> leads[] = {
      {"cuda:", Kind::gpu},  {"hip:", Kind::gpu},   {"opencl:", Kind::gpu}, {"cpu:", Kind::cpu},
      {"numa:", Kind::numa}, {"node:", Kind::node}, {"port:", Kind::port},  {"cpukind:", Kind::cpu_kind}};
  if (*this == host) return Kind::host;
  if (is_pair()) return Kind::pair;
  for (const auto& [lead, kind] : leads) {
    if (text().starts_with(lead)) return kind;
  }
  return Kind::other;
}

std::string Place::name() const {
  const std::size_t end = kind() == Kind::node ? text().find(port_in_node) : std::string::npos;
  return text().substr(0, end).substr(text().find(':') + 1);
}

std::vector<Place> Place::ends() const {
  // A node's own name may hold an arrow.
  const std::size_t between_nodes = text().find(">node:");
  const std::size_t arrow = between_nodes != std::string::npos ? between_nodes : text().find('>');
  if (arrow == std::string::npos) return {*this};
  return {Place(text().substr(0, arrow)), Place(text().substr(arrow + 1))};
}

Place Place::within_node() const {
  const std::size_t slash = text().find(port_in_node);
  return slash == std::string::npos ? host : Place(text().substr(slash + 1));
}

std::string said_of(const Place& place, const std::string& text) {
  return place == host ? text : place.text() + ": " + text;
}

std::vector<Place> places_named(const std::vector<std::string>& texts) {
  std::vector<Place> places;
  for (const auto& text : texts) places.emplace_back(text);
  return places;
}

std::vector<std::string> texts_of(const std::vector<Place>& places) {
  std::vector<std::string> texts;
  for (const auto& place : places) texts.push_back(place.text());
  return texts;
}

}  // namespace hwlimits
