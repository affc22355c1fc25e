#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "formats/spec_draft.hpp"
#include "inputs/profile_file.hpp"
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
  std::optional<Path> profile;
  std::optional<double> slowdown;
};

Draft draft_from_machines(const SpecArguments& given, const std::vector<Path>& files, const std::string& name) {
  if (given.good.empty())
    throw BadInput("a RESULT is required: name a machine on which the product runs well, or give --profile");
  if (given.slowdown) throw BadInput("--slowdown goes with --profile; for results, use --margin");
  auto results = load_results(files);
  const Vocabulary vocabulary = installed_vocabulary(results);
  const auto first_bad = std::make_move_iterator(results.begin() + std::ssize(given.good));
  return draft_spec({.name = name,
                     .good = {std::make_move_iterator(results.begin()), first_bad},
                     .bad = {first_bad, std::make_move_iterator(results.end())},
                     .metrics = given.metrics,
                     .margin = given.margin,
                     .gpus = given.every_gpu ? GpuRule::every : GpuRule::any},
                    vocabulary);
}

Draft draft_from_profile(const SpecArguments& given, const std::string& name) {
  if (!given.good.empty())
    throw BadInput("--profile brings its own machine's figures; drop {}", given.good.front().string());
  if (!given.slowdown) throw BadInput("--profile needs --slowdown, such as 1.5 for half as long again");
  const profiling::Profile profile = load_profile(*given.profile);
  return draft_spec(name, profile, *given.slowdown, installed_vocabulary({profile.machine}));
}

int write_spec(const SpecArguments& given) {
  std::vector<Path> files = given.good;
  append(files, given.bad);
  if (given.profile) files.push_back(*given.profile);
  const bool is_named_by_file = given.output && !is_stream(*given.output);
  const std::string name = given.name.value_or(is_named_by_file ? given.output->stem().string() : "Minimum spec");
  const Draft draft = given.profile ? draft_from_profile(given, name) : draft_from_machines(given, files, name);
  auto output = OutputGuard(files).named("-o", given.output, FileKind::spec);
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
  line.list("RESULT", "", "Machines on which the product runs well", given->good);
  line.value("-o,--output", "SPEC", "The file to write", given->output);
  const Flag profile =
      line.value("--profile", "FILE", "A profile of the product, in place of results", given->profile);
  line.quantity("--slowdown", "FACTOR", "With --profile: how many times as long it may take, such as 1.5",
                unit::number, 1, given->slowdown);
  line.list("--bad", "RESULT", "Machines on which it does not run well", given->bad).excludes(profile);
  line.repeated("--metrics", "NAMES", "Metrics and facts, or how they start, in place of the headline ones",
                given->metrics)
      .comma_separated()
      .excludes(profile);
  line.on_value("--margin", "SHARE", "How far below the weakest machine to set a measured bound (default 10%)",
                [given](const std::string& text) { given->margin = parse_share("--margin", text); })
      .excludes(profile);
  line.flag("--every-gpu", "Require each GPU of a machine to meet the spec, and not just one", given->every_gpu)
      .excludes(profile);
  line.value("--name", "NAME", "The product's name; by default the file's", given->name);
  return [given](const Invocation&) { return write_spec(*given); };
}

}  // namespace

const Subcommand spec_command{"spec", declare_spec,
                              "Write a minimum spec, from machines or from a program's profile",
                              "good1.json good2.json --bad slow.json -o acme.toml"};

}  // namespace hwlimits
