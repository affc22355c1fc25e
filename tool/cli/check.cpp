#include <iostream>
#include <set>

#include "cli/check_output.hpp"
#include "cli/inputs.hpp"
#include "cli/runner.hpp"
#include "machine/process.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Only the experiments that give these terms.
std::vector<Step> steps_for(const std::vector<Term>& terms, const Runner& runner, std::vector<Entry> entries,
                            const Result& inventory) {
  std::map<std::string, std::set<std::string>> needed;
  for (const auto& term : terms) {
    if (term.benchmark.empty()) continue;
    needed[term.benchmark].insert(term.spec.experiment);
    // The link is the likeliest cause of slow copies.
    if (term.benchmark == "gpu-transfer") needed[term.benchmark].insert("link");
  }
  std::erase_if(entries, [&](const Entry& entry) { return !needed.contains(entry.description.id); });
  auto steps = runner.plan(entries, inventory);
  for (auto& step : steps) append(step.experiments, needed[step.entry.description.id]);
  return steps;
}

Result measure_for(const Spec& spec, const RunRequest& request, const std::vector<Entry>& entries) {
  const Runner runner(request);
  std::vector<Term> terms;
  for (const auto& line : spec.lines) terms.push_back(line.term);
  const bool needs_gpu = std::any_of(terms.begin(), terms.end(), [](const Term& term) {
    return term.is_of_device() || term.spec.id.starts_with("gpu.");
  });
  const Result inventory = runner.take_inventory(needs_gpu);
  Result result = inventory;
  runner.measure(steps_for(terms, runner, entries, inventory), result);

  terms.clear();
  for (const auto& line : check_spec(spec, result).lines) {
    const bool in_doubt = line.verdict == Verdict::fail || line.verdict == Verdict::inconclusive;
    if (in_doubt && line.figure && line.requirement.required && !line.requirement.term.benchmark.empty())
      terms.push_back(line.requirement.term);
  }
  if (terms.empty() || stop_signal() != 0) return result;
  std::cerr << "Measuring " << counted(terms.size(), "figure") << " again, in case of a passing dip\n";
  Result again = inventory;
  runner.measure(steps_for(terms, runner, entries, inventory), again);
  keep_better(result, again);
  result.complete = again.complete;
  return result;
}

void check_request(const CheckRequest& request, Format format) {
  std::vector<Path> inputs = request.results;
  inputs.push_back(request.spec);
  if (request.run.output && (!request.results.empty() || format == Format::markdown))
    throw BadInput(
        "-o saves what is measured, and with result files or --markdown nothing is; redirect the output instead");
  if (request.run.output) require_new_output("-o", *request.run.output, inputs);
  if (request.junit && request.results.empty() && format == Format::markdown)
    throw BadInput("--junit needs verdicts, and --markdown alone gives none; name a result too");
  if (request.junit) require_new_output("--junit", *request.junit, inputs);
  if (request.junit && request.run.output &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(*request.junit)) ==
          std::filesystem::weakly_canonical(std::filesystem::absolute(*request.run.output)))
    throw BadInput("-o and --junit name the same file; give each its own");
}

}  // namespace

int check_command(const CheckRequest& request, Format format) {
  catch_stop_signals();
  auto results = load_results(request.results);
  const auto entries = find_benchmarks(request.run.options);
  const Spec spec = load_spec(request.spec, vocabulary_of(entries, results));
  check_request(request, format);
  ResultFile file(request.run.output);
  if (results.empty() && format != Format::markdown) {
    results.push_back(measure_for(spec, request.run, entries));
    if (request.run.output) file.save(results.front());
    if (stop_signal() != 0) return exit_status::done;
  }

  CheckedMachines machines;
  for (const auto& result : results) {
    const Check check = check_spec(spec, result);
    const std::string model = result.fact_text("gpu.name", check.device);
    machines.push_back({result.name, model.empty() ? check.device : check.device + ", " + model, check});
  }
  std::cout << (format == Format::json       ? checks_as_json(spec, machines)
                : format == Format::markdown ? spec_as_markdown(spec, machines)
                                             : checks_as_text(spec, machines, Style::of_standard_output()))
            << std::flush;
  if (request.junit) replace_file(*request.junit, checks_as_junit(spec, machines));
  if (request.run.output) std::cerr << "Result: " + printable(file.saved_path().string()) + "\n";
  return exit_status::of(verdict_of(machines));
}

}  // namespace hwlimits
