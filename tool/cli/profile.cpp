#include <cstdio>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "formats/profile_json.hpp"
#include "inputs/user_files.hpp"
#include "judge/profile/profile.hpp"
#include "machine/process.hpp"
#include "machine/streams.hpp"
#include "machine/watched_program.hpp"
#include "profile/profiler.hpp"
#include "render/outputs.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct ProfileArguments {
  profiling::ProfileRequest request;
  std::optional<Path> machine;
  std::optional<Path> output;
  Format format = Format::text;
};

std::vector<int> thread_counts_in(const std::string& text) {
  constexpr std::int64_t most_threads = 65536;
  constexpr std::size_t most_counts = 64;
  std::vector<int> counts;
  for (const auto& word : split(replaced(with_plain_spaces(text), " ", ","), ',')) {
    const auto count = std::ranges::all_of(word, is_digit) ? leading_integer(word) : std::nullopt;
    if (!count || *count < 1 || *count > most_threads)
      throw BadInput("--threads: {} is no whole number from 1 to {}; write them as in 1,2,4,8", word, most_threads);
    counts.push_back(static_cast<int>(*count));
  }
  sort_and_dedupe(counts);
  if (counts.empty() || counts.size() > most_counts)
    throw BadInput("--threads: give 1 to {} counts, as in 1,2,4,8", most_counts);
  return counts;
}

int repeats_in(const std::string& text) {
  constexpr std::int64_t most_repeats = 100;
  const auto count = std::ranges::all_of(text, is_digit) ? leading_integer(text) : std::nullopt;
  if (!count || *count < 1 || *count > most_repeats)
    throw BadInput("--repeats: {} is no whole number from 1 to {}", text, most_repeats);
  return static_cast<int>(*count);
}

/// The files that the program may read: its standard input, and each that a word of its command names.
std::vector<Path> inputs_of(const ProfileArguments& given) {
  std::vector<Path> inputs{"/dev/stdin"};
  if (given.machine) inputs.push_back(*given.machine);
  for (const auto& word : given.request.command) {
    inputs.emplace_back(word);
    // Such as if=FILE, --file=FILE and -fFILE, or a shell's script.
    static const Pattern parting(R"([=,;<>|&()'"@\s]+|^-[A-Za-z])");
    for (const auto& part : split(parting.replace(word.substr(0, 64 * KiB), "\n"), '\n')) inputs.emplace_back(part);
    inputs.emplace_back(word.substr(word.find('=') + 1));
  }
  return inputs;
}

int profile_program(ProfileArguments& given) {
  if (given.request.command.empty()) throw BadInput("name the program after --, as in hwlimits profile -- ./app");
  if (given.request.repeats && given.request.thread_counts.empty()) throw BadInput("--repeats goes with --threads");
  if (given.machine) given.request.machine = load_result(*given.machine);
  auto output = OutputGuard(inputs_of(given)).named("-o", given.output, FileKind::profile);
  std::string failure;
  const auto save = [&](const profiling::Profile& profile) {
    try {
      if (output) output->write(profile_as_json(profile));
      failure.clear();
    } catch (const Error& error) {
      failure = error.what();
    }
  };
  catch_stop_signals();
  const auto [profile, status, died_of_interrupt] =
      make_profile(given.request, [&](const profiling::Profile& so_far) {
        if (output && !is_stream(output->path())) save(so_far);
      });
  if (profile.runs.empty()) return exit_status::done;

  std::cerr << (given.format == Format::json
                    ? profile_as_json(profile)
                    : "\n" + as_text(profile_document(profile, false), style_of(stderr, 120)));
  save(profile);
  if (!failure.empty() && status == 0) throw Error("{}", failure);
  if (!failure.empty()) std::cerr << "hwlimits: " << printable(failure) << '\n';
  if (output && failure.empty() && given.format == Format::text)
    std::cerr << "\nProfile: " << printable(output->path().string()) << '\n';
  if (died_of_interrupt) die_of_interrupt();
  return status;
}

Action declare_profile(CommandLine& line) {
  const auto given = std::make_shared<ProfileArguments>();
  Options& options = given->request.measuring.options;
  const Flag machine = line.value(
      "--machine", "RESULT", "This machine's limits; without it, the needed ones are measured", given->machine);
  line.on_value("--threads", "N,...", "Run it pinned at each count, with OMP_NUM_THREADS and {threads} set",
                [given](const std::string& text) { given->request.thread_counts = thread_counts_in(text); });
  line.on_value("--repeats", "N",
                "Runs at each count of --threads, after one that warms up (default 3); 1 runs each just once",
                [given](const std::string& text) { given->request.repeats = repeats_in(text); });
  line.quantity("--flops", "COUNT", "The run's floating-point operations, if you know them", unit::operations, 1,
                given->request.flops);
  line.quantity("--bytes", "SIZE", "The bytes that the run reads from RAM and writes to it, if you know them",
                unit::bytes, 1, given->request.bytes);
  line.value("-o,--output", "FILE", "Save the profile as JSON, for report and offload", given->output);
  line.flag("--keep-arguments", "Record the program's arguments too, which may hold passwords",
            given->request.keeps_arguments);
  line.value("--dir", "DIR", "A folder on the disk that the program uses; by default this one", options.directory)
      .excludes(machine);
  declare_formats(line, given->format, {{Format::json, "Print JSON, on standard error like the table"}});
  return [given](const Invocation& invocation) {
    given->request.command = invocation.passed_on;
    given->request.measuring.tool = invocation.tool;
    return profile_program(*given);
  };
}

}  // namespace

const Subcommand profile_command{"profile", declare_profile, "Run a program, and say which limit it meets",
                                 "--threads 1,2,4,8 -o app.json -- ./app input.dat",
                                 "the program and its arguments"};

}  // namespace hwlimits
