// The files that go to somebody else: a customer's for the vendor's support, and a profile.
#include <filesystem>

#include "judge/spec/check.hpp"
#include "privacy/anonymize.hpp"
#include "support/text.hpp"

namespace hwlimits {

Result support_file(const Spec& spec, const Result& result, const std::vector<Place>& devices) {
  Anonymizer anonymizer;
  anonymizer.learn(result);
  for (const auto& requirement : spec.lines) anonymizer.keep_id(requirement.term.spec.id);
  anonymizer.number_names("node");
  Result file = anonymizer.stripped(anonymizer.renamed(result));
  file.name = "customer";

  const Result judged = anonymizer.renamed(result);
  const Check check = check_spec(spec, judged, devices);
  file.check = CheckRecord{spec.name, spec_as_toml(spec), devices, name_of(check.verdict()), {}};
  for (const auto& line : check.lines) {
    file.check->lines.push_back({.id = line.requirement.term.spec.id,
                                 .table = line.requirement.required ? "require" : "recommend",
                                 .required = line.requirement.text(),
                                 .measured = anonymizer.without_names(line.measured),
                                 .verdict = name_of(line.verdict),
                                 .advice = anonymizer.without_names(line.advice)});
  }
  return file;
}

profiling::Profile for_support(profiling::Profile profile) {
  Anonymizer anonymizer;
  anonymizer.learn(profile.machine);
  anonymizer.number_names("machine");
  for (auto& remark : profile.remarks) remark = anonymizer.scrub(remark);
  profile.machine = anonymizer.stripped(anonymizer.renamed(profile.machine));
  profile.machine.name = "machine 1";
  profile.leave_out_arguments();
  profile.command = {std::filesystem::path(replaced(profile.command.front(), "\\", "/")).filename().string()};
  profile.tool.command = {"hwlimits", "profile"};
  for (auto& run : profile.runs) {
    run.counters_fault = anonymizer.without_names(run.counters_fault);
    for (auto& thread : run.threads) thread.name = "thread";
  }
  return profile;
}

profiling::Profile anonymized(profiling::Profile profile) {
  profile = for_support(std::move(profile));
  profile.command = {"program"};
  std::map<std::pair<std::string, std::string>, std::size_t> functions;
  for (auto& run : profile.runs) {
    for (auto& spot : run.spots) {
      if (spot.file.empty()) continue;
      const auto number = functions.try_emplace({spot.file, spot.function}, functions.size() + 1).first->second;
      spot.function = fmt::format("function {}", number);
      spot.file = "program";
      spot.line.clear();
    }
  }
  return profile;
}

}  // namespace hwlimits
