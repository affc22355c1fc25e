// Where a figure or a fact belongs. This file alone knows how places are spelt.
#pragma once

#include <fmt/format.h>

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace hwlimits {

class Place {
 public:
  enum class Kind { host, gpu, cpu, cpu_kind, numa, node, port, pair, other };

  /// The host.
  Place() = default;
  /// It takes the spelling of a result file or of the user.
  explicit Place(std::string text) : text_(std::move(text)) {}

  static Place cpu(int number) { return numbered("cpu", number); }
  static Place cpu_kind(int number) { return numbered("cpukind", number); }
  static Place numa(int number) { return numbered("numa", number); }
  static Place rank(int number) { return numbered("rank", number); }
  /// The back end is "cuda", "hip" or "opencl".
  static Place gpu(std::string_view backend, std::size_t number) { return numbered(backend, number); }
  /// A comparison's name for each machine's GPU of that rank, whatever its back end.
  static Place nth_gpu(std::size_t rank) { return numbered("gpu", rank); }
  static Place node(const std::string& name) { return Place("node:" + name); }
  /// A network port, such as "mlx5_0:1".
  static Place port(const std::string& name) { return Place("port:" + name); }
  static Place pair(const Place& from, const Place& to) { return Place(from.text() + ">" + to.text()); }

  /// This place within a cluster's node, such as "node:a/port:b". A node's host is the node.
  Place in_node(const std::string& name) const;

  const std::string& text() const { return text_; }
  bool operator==(const Place&) const = default;
  auto operator<=>(const Place&) const = default;
  /// A port of a cluster's node counts as that node.
  Kind kind() const;
  bool is_gpu() const { return kind() == Kind::gpu; }
  bool is_pair() const { return text().find('>') != std::string::npos; }

  /// What stands before the colon, such as a GPU's back end.
  std::string family() const { return text().substr(0, text().find(':')); }
  /// What follows that: a number, or the name of a port or a node.
  std::string name() const;
  /// The two places of a pair. Any other place gives itself.
  std::vector<Place> ends() const;
  /// Of a node's place, the place within the node.
  Place within_node() const;

 private:
  static Place numbered(std::string_view family, auto number) {
    return Place(fmt::format("{}:{}", family, number));
  }

  std::string text_ = "host";
};

inline const Place host;

/// Such as "cuda:0: " and the text, or for the host the text alone.
std::string said_of(const Place& place, const std::string& text);

std::vector<Place> places_named(const std::vector<std::string>& texts);
std::vector<std::string> texts_of(const std::vector<Place>& places);

}  // namespace hwlimits

template <>
struct fmt::formatter<hwlimits::Place> : fmt::formatter<std::string_view> {
  auto format(const hwlimits::Place& place, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(place.text(), context);
  }
};
