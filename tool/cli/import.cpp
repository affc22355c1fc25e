#include "importers/import.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "inputs/user_files.hpp"
#include "machine/streams.hpp"
#include "render/outputs.hpp"
#include "result/result_json.hpp"
#include "runner/catalog.hpp"
#include "runner/inventory.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

struct ImportArguments {
  std::vector<Path> logs;
  Path output;
  std::optional<std::string> name;
  RanOn ran_on = RanOn::unknown;
  Format format = Format::text;
};

int import_files(const ImportArguments& given, const Tool& tool) {
  OutputFile output = OutputGuard(given.logs).named("-o", given.output, FileKind::result);
  std::vector<LogFile> files;
  for (const auto& log : given.logs) files.push_back({log.string(), read_user_file(log, max_log_bytes)});
  const Path& named_after = is_stream(given.output) ? given.logs.front() : given.output;
  Result result = new_result(given.name.value_or(named_after.stem().string()), tool);
  if (trim(result.name).empty()) throw BadInput("--name: the name is empty");
  const Vocabulary vocabulary = installed_vocabulary();
  const auto remarks = import_logs(files, vocabulary, result, given.ran_on);
  const std::string text = to_json(result);
  try {
    require_utf8(text);
  } catch (const BadInput& error) {
    const auto has_it = [](const LogFile& file) { return file.text.find(bad_byte) != std::string::npos; };
    const auto log = std::ranges::find_if(files, has_it);
    throw BadInput("{}: {}", log != files.end() ? log->source : "--name", error.what());
  }
  if (text.size() > max_result_bytes)
    throw BadInput("these logs make a result larger than the limit of {}; import fewer at once",
                   format_bytes(max_result_bytes));
  output.write(text);
  const Screen screen({given.output});
  given.format == Format::json ? screen.print_copy(text)
                               : screen.print_summary(result, health_of(result), vocabulary);
  for (const auto& remark : remarks) std::cerr << printable(remark) << '\n';
  std::cerr << "\nResult: " << printable(output.path().string()) << '\n';
  return exit_status::done;
}

Action declare_import(CommandLine& line) {
  const auto given = std::make_shared<ImportArguments>();
  static const std::string logs_help = fmt::format("Output of {}", known_logs);
  line.list("LOG", "", logs_help.c_str(), given->logs).required();
  line.on_value(
          "--on", "cpu|gpu", "Where it ran, for a log that does not say",
          [given](const std::string& word) { given->ran_on = lower_case(word) == "gpu" ? RanOn::gpu : RanOn::cpu; })
      .one_of({"cpu", "gpu"});
  line.value("-o,--output", "RESULT", "The result to write", given->output).required();
  line.value("--name", "NAME", "The result's name; by default the file's", given->name);
  declare_json(line, given->format);
  return [given](const Invocation& invocation) { return import_files(*given, invocation.tool); };
}

}  // namespace

const Subcommand import_command{"import", declare_import, "Turn other tools' logs into a result",
                                "osu_latency.txt stream.txt -o old.json"};

}  // namespace hwlimits
