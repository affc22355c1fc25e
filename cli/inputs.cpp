#include "cli/inputs.hpp"

#include <set>

#include "result/result_json.hpp"
#include "result/text.hpp"

namespace hwlimits {

Result load_result(const Path& file) { return parse_result(read_user_file(file, max_result_bytes), file); }

std::vector<Result> load_results(const std::vector<Path>& files) {
  std::vector<Result> results;
  std::map<std::string, int> uses;
  for (const auto& file : files) ++uses[results.emplace_back(load_result(file)).name];
  std::set<std::string> taken;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::string name = uses[results[i].name] > 1
                                 ? fmt::format("{} ({})", results[i].name, files[i].stem().string())
                                 : results[i].name;
    results[i].name = name;
    for (int number = 2; !taken.insert(results[i].name).second; ++number)
      results[i].name = fmt::format("{} {}", name, number);
  }
  return results;
}

Vocabulary vocabulary_of(const std::vector<Entry>& entries, const std::vector<Result>& results) {
  Vocabulary vocabulary;
  for (const auto& entry : entries) vocabulary.add(entry.description);
  for (const auto& result : results) vocabulary.add(result);
  return vocabulary;
}

Spec load_spec(const Path& file, const Vocabulary& vocabulary) {
  return parse_spec(read_user_file(file, max_spec_bytes), file, vocabulary);
}

void require_new_output(const char* flag, const Path& output, const std::vector<Path>& inputs) {
  if (output.empty()) throw BadInput("{}: the file name is empty", flag);
  for (const auto& input : inputs) {
    if (std::error_code error; std::filesystem::equivalent(input, output, error))
      throw BadInput("{} {}: that is the input itself; name another file", flag, output.string());
  }
  require_writable(output, flag);
}

}  // namespace hwlimits
