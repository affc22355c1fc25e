// A spec file in memory. docs/specs.md describes the format.
#pragma once

#include <string>
#include "judge/vocabulary.hpp"

namespace hwlimits {

inline constexpr int spec_format_version = 1;
inline constexpr Bytes max_spec_bytes = 256 * KiB;

enum class Relation { at_least, above, at_most, below, equal };
const char* symbol_of(Relation relation);

struct Requirement {
  Term term;
  /// False under [recommend].
  bool required = true;
  Relation relation = Relation::at_least;
  /// In base units.
  double bound = 0;
  /// A version, the names that a list must hold, or the texts of which one must match.
  std::vector<std::string> words{};
  /// The value as it was typed, without its operator.
  std::string typed{};
  /// False where the spec says that its bounds were taken on base pages.
  bool expects_huge_pages = true;
  /// What the vendor advises where it fails, in place of our general remedy.
  std::string remedy{};

  /// Such as ">= 16 GiB".
  std::string text() const;
};

/// Whether one GPU must meet all the GPU lines, or each must.
enum class GpuRule { any, every };

struct Spec {
  std::string name;
  std::vector<Requirement> lines;
  GpuRule gpus = GpuRule::any;
  /// Where a customer gets help.
  std::string contact{};
  /// Models that are known to meet it.
  std::vector<std::string> example_cpus{};
  std::vector<std::string> example_gpus{};
};

/// Throws BadInput that names `source`, the line and the fix.
Spec parse_spec(const std::string& text, const std::string& source, const Vocabulary& vocabulary);

/// Text that parse_spec reads as the same spec. It has none of the file's comments.
std::string spec_as_toml(const Spec& spec);
/// Its table [examples], or nothing where it has none.
std::string examples_as_toml(const Spec& spec);
/// As a TOML string.
std::string toml_text(const std::string& text);

/// Reads a bound such as "≥ 20 GB/s", "535.104" or "discrete". Throws BadInput.
Requirement parse_requirement(const Term& term, const std::string& text);

/// The leading numbers of "535.104.05" or "6.1.0-13"; empty where it starts with none.
std::vector<std::int64_t> version_numbers(std::string_view version);

/// Whether `wanted` is what a person might call the thing whose full name is `full`: "Intel Xeon" for
/// "Intel(R) Xeon(R) Gold 6338", or "Debian 12" for "Debian GNU/Linux 12.4". Its words must occur whole and in
/// order, so that A10 does not match A100.
bool is_name_for(const std::string& wanted, const std::string& full);

}  // namespace hwlimits
