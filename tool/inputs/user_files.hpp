// Users' files, on their way in.
#pragma once

#include "judge/spec/spec.hpp"
#include "machine/files.hpp"

namespace hwlimits {

Result load_result(const Path& file);
/// Names that occur twice are told apart by their files' names.
std::vector<std::string> distinct_names(const std::vector<std::string>& names, const std::vector<Path>& files);
void name_apart(std::vector<Result>& results, const std::vector<Path>& files);
/// With distinct names.
std::vector<Result> load_results(const std::vector<Path>& files);

Spec load_spec(const Path& file, const Vocabulary& vocabulary);

}  // namespace hwlimits
