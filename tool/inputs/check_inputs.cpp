#include "inputs/check_inputs.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "inputs/fleet_folder.hpp"
#include "inputs/user_files.hpp"
#include "judge/pooling.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A pipe can be read only once, and a spec may come through one.
bool is_support_file(const Path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || path.extension() == ".toml") return false;
  const std::string text = read_user_file(path, max_result_bytes);
  try {
    return trim(text).starts_with('{') && parse_result(text, path.string()).check;
  } catch (const OtherKind&) {
    return false;
  }
}

/// A Slurm job measures a suspect again, and the better figures count.
void add_second_measurements(const FleetFolder& layout, std::span<Result> nodes, CheckInputs& inputs) {
  for (const auto& file : layout.result_files()) {
    if (file.parent_path() != layout.again()) continue;
    try {
      const Result again = load_result(file);
      if (const auto node = std::ranges::find(nodes, again.name, &Result::name); node != nodes.end())
        keep_better(*node, again);
    } catch (const BadInput& error) {
      inputs.left_out.emplace_back(error.what());
    }
  }
}

/// Customers send whatever they like, so one bad file does not stop the count.
void add_customers_folder(const Path& folder, CheckInputs& inputs) {
  inputs.has_folder = true;
  const std::size_t before = inputs.results.size();
  const FleetFolder layout{folder};
  std::map<std::size_t, Path> seen;
  for (const auto& file : layout.machine_files()) {
    try {
      Result result = load_result(file);
      const auto [earlier, is_new] = seen.try_emplace(std::hash<std::string>()(to_json(result)), file);
      if (!is_new) {
        inputs.left_out.push_back(fmt::format("{} is a copy of {}", file.string(), earlier->second.string()));
        continue;
      }
      inputs.results.push_back(std::move(result));
      inputs.files.push_back(file);
    } catch (const OtherKind& error) {
      inputs.left_out.emplace_back(error.what());
    } catch (const BadInput& error) {
      inputs.damaged.emplace_back(file, error.what());
    }
  }
  if (inputs.results.size() > before)
    return add_second_measurements(layout, std::span(inputs.results).subspan(before), inputs);
  std::string why = "; put the customers' *.json files there";
  if (!inputs.left_out.empty()) why = ": " + inputs.left_out.back();
  if (!inputs.damaged.empty()) why = ": " + inputs.damaged.back().second;
  throw BadInput("{} holds no support file and no result{}", folder.string(), why);
}

void take_recorded_spec(CheckInputs& inputs) {
  for (std::size_t i = 0; i < inputs.results.size(); ++i) {
    const auto& record = inputs.results[i].check;
    if (!record || record->spec == inputs.spec_text) continue;
    const std::string source = "the spec in " + inputs.files[i].string();
    if (!inputs.spec_text.empty())
      throw BadInput("{} differs from {}; name the spec to judge them all by, before the files", source,
                     inputs.spec_source);
    inputs.spec_text = record->spec;
    inputs.spec_source = source;
  }
  if (inputs.spec_text.empty()) throw BadInput("none of these results holds a spec; name the spec first");
}

}  // namespace

CheckInputs load_check_inputs(const Path& first, std::vector<Path> others) {
  CheckInputs inputs;
  inputs.has_recorded_spec = has_folder(first) || is_support_file(first);
  if (inputs.has_recorded_spec) others.insert(others.begin(), first);
  for (const auto& path : others) {
    append(inputs.read_files, files_behind(path));
    if (has_folder(path)) {
      add_customers_folder(path, inputs);
    } else {
      inputs.results.push_back(load_result(path));
      inputs.files.push_back(path);
    }
  }
  name_apart(inputs.results, inputs.files);
  if (inputs.has_recorded_spec) {
    take_recorded_spec(inputs);
  } else {
    inputs.spec_text = read_user_file(first, max_spec_bytes);
    inputs.spec_source = first.string();
    inputs.read_files.push_back(first);
  }
  return inputs;
}

}  // namespace hwlimits
