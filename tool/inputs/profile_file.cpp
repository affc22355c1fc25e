#include "inputs/profile_file.hpp"

#include "formats/profile_json.hpp"
#include "judge/profile/profile.hpp"
#include "result/json.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"

namespace hwlimits {

bool is_profile_file(const Path& file) {
  if (std::error_code error; !std::filesystem::is_regular_file(file, error)) return false;
  return format_named_in(read_user_file(file, profiling::max_profile_bytes)) == profiling::profile_format;
}

profiling::Profile load_profile(const Path& file) {
  const std::string text = read_user_file(file, profiling::max_profile_bytes);
  const auto record =
      format_named_in(text) == "hwlimits-result" ? parse_result(text, file.string()).check : std::nullopt;
  return profiling::parse_profile(record && !record->profile.empty() ? record->profile : text, file.string());
}

std::variant<Result, profiling::Profile> load_result_or_profile(const Path& file) {
  const std::string text = read_user_file(file, std::max(max_result_bytes, profiling::max_profile_bytes));
  try {
    return parse_result(text, file.string());
  } catch (const OtherKind&) {
    if (format_named_in(text) != profiling::profile_format) throw;
    return profiling::parse_profile(text, file.string());
  }
}

}  // namespace hwlimits
