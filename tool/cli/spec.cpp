#include <iostream>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/table.hpp"
#include "judge/spec/spec_draft.hpp"
#include "support/text.hpp"

namespace hwlimits {

int spec_command(const SpecRequest& request) {
  std::vector<Path> files = request.good;
  append(files, request.bad);
  const auto results = load_results(files);
  if (request.output) require_new_output("-o", *request.output, files);
  const auto first_bad = results.begin() + static_cast<std::ptrdiff_t>(request.good.size());
  const Draft draft =
      draft_spec({.name = request.name.value_or(request.output ? request.output->stem().string() : "Minimum spec"),
                  .good = {results.begin(), first_bad},
                  .bad = {first_bad, results.end()},
                  .metrics = request.metrics,
                  .margin = request.margin},
                 vocabulary_of(find_benchmarks(), results));
  if (request.output) replace_file(*request.output, draft.toml);
  std::cout << draft.toml;
  for (const auto& remark : draft.remarks) {
    // Without -o the output is the spec, which comments leave valid.
    const std::string lines = wrap("# ", valid_utf8(remark), {});
    std::cout << '\n' << replaced(lines, "\n  ", "\n# ");
  }
  if (request.output) std::cerr << "Spec: " << printable(request.output->string()) << '\n';
  return exit_status::done;
}

}  // namespace hwlimits
