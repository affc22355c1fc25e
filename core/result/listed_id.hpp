// The name of a fact or a curve. One that is written in the code must stand in its table, or it does not compile.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <iterator>
#include <string>
#include <string_view>

namespace hwlimits {

/// Returns a copy that lasts until the program ends. Equal texts share one.
std::string_view interned(std::string_view text);

/// `Table::rows` are the descriptions, each with an `id`. An id that ends in a dot or a colon describes a family,
/// whose members go on from there.
template <class Table>
class ListedId {
 public:
  ListedId() = default;

  // NOLINTNEXTLINE(google-explicit-constructor): a name reads best as it stands in a result file.
  consteval ListedId(const char* literal) : text_(literal) {
    if (index_of(text_) == std::size(Table::rows)) this_name_is_not_in_its_table();
  }

  /// For a name from a file or another program, which this version need not know.
  static ListedId stored(std::string_view text) {
    ListedId id;
    id.text_ = interned(text);
    return id;
  }

  ListedId member(std::string_view name) const { return stored(text().append(name)); }
  bool is_member_of(ListedId family) const { return text_.starts_with(family.text_); }
  std::string member_name(ListedId family) const { return text().substr(family.text_.size()); }

  /// Null for a name that the table lacks.
  const auto* description() const {
    const std::size_t index = index_of(text_);
    return index < std::size(Table::rows) ? &Table::rows[index] : nullptr;
  }

  std::string text() const { return std::string(text_); }
  // NOLINTNEXTLINE(google-explicit-constructor): templates treat the ids of all records alike.
  operator std::string_view() const { return text_; }

  auto operator<=>(const ListedId&) const = default;
  bool operator==(const ListedId&) const = default;
  bool operator==(const std::same_as<std::string> auto& other) const { return text_ == other; }

 private:
  /// Under its sanitizers GCC cannot compare pointers at compile time, so this gives an index.
  static constexpr std::size_t index_of(std::string_view text) {
    std::size_t index = 0;
    for (; index < std::size(Table::rows); ++index) {
      const std::string_view id = Table::rows[index].id;
      if (id.back() == '.' || id.back() == ':' ? text.starts_with(id) : text == id) break;
    }
    return index;
  }

  /// It is not constexpr, so the compiler's error names it.
  static void this_name_is_not_in_its_table() {}

  std::string_view text_;
};

}  // namespace hwlimits

template <class Table>
struct fmt::formatter<hwlimits::ListedId<Table>> : fmt::formatter<std::string_view> {};
