#include "inputs/user_files.hpp"

#include <set>

#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {

Result load_result(const Path& file) { return parse_result(read_user_file(file, max_result_bytes), file.string()); }

std::vector<std::string> distinct_names(const std::vector<std::string>& names, const std::vector<Path>& files) {
  std::map<std::string, int> uses;
  for (const auto& name : names) ++uses[name];
  std::set<std::string> taken;
  std::map<std::string, int> last_numbers;
  std::vector<std::string> distinct;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name =
        uses[names[i]] > 1 ? fmt::format("{} ({})", names[i], files[i].stem().string()) : names[i];
    distinct.push_back(name);
    // Thousands of customers' files may have one name, so the count goes on from the last.
    for (int& number = last_numbers.try_emplace(name, 1).first->second; !taken.insert(distinct.back()).second;)
      distinct.back() = fmt::format("{} {}", name, ++number);
  }
  return distinct;
}

void name_apart(std::vector<Result>& results, const std::vector<Path>& files) {
  std::vector<std::string> names;
  for (const auto& result : results) names.push_back(result.name);
  names = distinct_names(names, files);
  for (std::size_t i = 0; i < results.size(); ++i) results[i].name = names[i];
}

std::vector<Result> load_results(const std::vector<Path>& files) {
  std::vector<Result> results;
  for (const auto& file : files) results.push_back(load_result(file));
  name_apart(results, files);
  return results;
}

Spec load_spec(const Path& file, const Vocabulary& vocabulary) {
  return parse_spec(read_user_file(file, max_spec_bytes), file.string(), vocabulary);
}

}  // namespace hwlimits
