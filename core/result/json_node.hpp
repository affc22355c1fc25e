// Reads the JSON files that hwlimits itself writes.
#pragma once

#include <cmath>
#include <functional>
#include <map>

#include "result/json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// A JSON value that knows where it is, so that every complaint names the place.
class JsonNode {
 public:
  explicit JsonNode(const Json& json, const JsonNode* parent = nullptr, const char* key = nullptr,
                    std::size_t index = 0)
      : json_(json), parent_(parent), key_(key), index_(index) {}

  bool has(const char* key) const { return find(key) != nullptr; }

  JsonNode operator[](const char* key) const {
    expect(json_.is_object(), "an object");
    const Json* found = find(key);
    if (found == nullptr) throw BadInput("{} is missing", JsonNode(json_, this, key).path());
    return JsonNode(*found, this, key);
  }

  std::string text() const {
    expect(json_.is_string(), "text");
    return json_.get<std::string>();
  }
  double number() const {
    expect(json_.is_number(), "a number");
    return json_.get<double>();
  }
  int version() const {
    expect(json_.is_number() && number() >= 1 && number() <= 1e6 && number() == std::round(number()),
           "a whole number from 1");
    return static_cast<int>(number());
  }
  bool flag() const {
    expect(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }
  Value value() const { return value_in(json_).value_or(dump(json_)); }

  MetricSpec metric_spec() const {
    try {
      return metric_spec_in(json_);
    } catch (const BadInput& error) {
      throw BadInput("in {}, {}", path(), error.what());
    }
  }

  std::string text_or_empty(const char* key) const { return has(key) ? (*this)[key].text() : ""; }
  std::optional<double> number_if_present(const char* key) const {
    return has(key) ? std::optional((*this)[key].number()) : std::nullopt;
  }

  template <class Choice>
  Choice one_of(std::initializer_list<Choice> choices) const {
    std::vector<std::string> names;
    for (const Choice choice : choices) {
      if (text() == name_of(choice)) return choice;
      names.emplace_back(name_of(choice));
    }
    throw BadInput("{} must be one of {}", path(), join(names, ", "));
  }

  Fields fields(const char* key) const {
    Fields fields;
    if (!has(key)) return fields;
    (*this)[key].expect(json_[key].is_object(), "an object");
    for (const auto& item : json_[key].items()) {
      if (auto value = value_in(item.value())) fields[item.key()] = *value;
    }
    return fields;
  }

  template <class Read>
  auto list(const char* key, Read read) const {
    std::vector<decltype(read(*this))> items;
    if (!has(key)) return items;
    const JsonNode array = (*this)[key];
    array.expect(array.json_.is_array(), "a list");
    for (const auto& item : array.json_) items.push_back(read(JsonNode(item, &array, nullptr, items.size())));
    return items;
  }

  void expect(bool holds, const char* what) const {
    if (!holds) throw BadInput("{} must be {}", path(), what);
  }

  const Json& json() const { return json_; }

 private:
  /// Nothing for a shape that only a later version knows.
  static std::optional<Value> value_in(const Json& json);

  /// By a view, which compares lengths first: a fleet's folder has millions of keys.
  const Json* find(std::string_view key) const {
    if (!json_.is_object()) return nullptr;
    for (const auto& [name, value] : json_.get_ref<const Json::object_t&>()) {
      if (name == key) return value.is_null() ? nullptr : &value;
    }
    return nullptr;
  }

  std::string path() const {
    if (parent_ == nullptr) return {};
    if (key_ == nullptr) return fmt::format("{}[{}]", parent_->path(), index_);
    return parent_->parent_ == nullptr ? key_ : parent_->path() + "." + key_;
  }

  const Json& json_;
  const JsonNode* parent_;
  /// Null for a list's item.
  const char* key_;
  std::size_t index_;
};

/// A file's JSON. A tree takes five times the size of its text, so the outermost object's lists stay text, and
/// their items are parsed one by one. Each step throws BadInput that names the line.
class OwnJson {
 public:
  /// `command` is the one that writes such files, such as "run". The text must outlive this.
  OwnJson(std::string_view text, const char* command);

  /// Its lists are empty.
  JsonNode root() const { return JsonNode(outline_); }

  template <class Read>
  auto list(const char* key, Read read) const {
    const JsonNode top = root();
    auto items = top.list(key, read);
    const JsonNode parent(outline_, &top, key);
    for_each_item(key,
                  [&](const Json& item) { items.push_back(read(JsonNode(item, &parent, nullptr, items.size()))); });
    return items;
  }

 private:
  /// `offset` is where the piece starts in the text.
  Json parse(std::string_view piece, std::size_t offset) const;
  void for_each_item(const char* key, const std::function<void(const Json&)>& visit) const;

  std::string_view text_;
  const char* command_;
  /// What stands between the brackets, by the key with its quotes.
  std::map<std::string, std::string_view> lists_;
  Json outline_;
};

}  // namespace hwlimits
