#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "formats/spec_draft.hpp"
#include "inputs/user_files.hpp"
#include "machine/streams.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

struct SpecArguments {
  std::vector<Path> good;
  std::vector<Path> bad;
  std::optional<Path> output;
  std::optional<std::string> name;
  std::vector<std::string> metrics;
  double margin = 0.1;
  bool every_gpu = false;
};

int write_spec(const SpecArguments& given) {
  std::vector<Path> files = given.good;
  append(files, given.bad);
  auto results = load_results(files);
  const Vocabulary vocabulary = installed_vocabulary(results);
  auto output = OutputGuard(files).named("-o", given.output, FileKind::spec);
  const auto first_bad = std::make_move_iterator(results.begin() + std::ssize(given.good));
  const bool is_named_by_file = given.output && !is_stream(*given.output);
  const Draft draft =
      draft_spec({.name = given.name.value_or(is_named_by_file ? given.output->stem().string() : "Minimum spec"),
                  .good = {std::make_move_iterator(results.begin()), first_bad},
                  .bad = {first_bad, std::make_move_iterator(results.end())},
                  .metrics = given.metrics,
                  .margin = given.margin,
                  .gpus = given.every_gpu ? GpuRule::every : GpuRule::any},
                 vocabulary);
  if (output) output->write(draft.toml);
  const Screen screen({given.output});
  screen.print_copy(draft.toml);
  for (const auto& remark : draft.remarks) {
    // Without -o the output is the spec, which comments leave valid.
    const std::string lines = wrap("# ", valid_utf8(remark), Style().width);
    screen.print("\n" + replaced(lines, "\n  ", "\n# "));
  }
  if (output) std::cerr << "Spec: " << printable(output->path().string()) << '\n';
  return exit_status::done;
}

Action declare_spec(CommandLine& line) {
  const auto given = std::make_shared<SpecArguments>();
  line.list("RESULT", "", "Machines on which the product runs well", given->good).required();
  line.value("-o,--output", "SPEC", "The file to write", given->output);
  line.list("--bad", "RESULT", "Machines on which it does not", given->bad);
  line.repeated("--metrics", "NAMES", "Metrics and facts, or how they start, in place of the headline ones",
                given->metrics)
      .comma_separated();
  line.on_value("--margin", "SHARE", "How far below the weakest machine to set a measured bound (default 10%)",
                [given](const std::string& text) { given->margin = parse_share("--margin", text); });
  line.flag("--every-gpu", "Require each GPU of a machine to meet the spec, and not just one", given->every_gpu);
  line.value("--name", "NAME", "The product's name; by default the file's", given->name);
  return [given](const Invocation&) { return write_spec(*given); };
}

}  // namespace

const Subcommand spec_command{"spec", declare_spec, "Write a minimum spec that the given machines meet",
                              "good1.json good2.json --bad slow.json -o acme.toml"};

}  // namespace hwlimits
