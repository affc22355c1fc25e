#include "importers/import.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "inputs/user_files.hpp"
#include "render/summary.hpp"
#include "result/result_json.hpp"
#include "runner/catalog.hpp"
#include "runner/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct ImportArguments {
  std::vector<Path> logs;
  Path output;
  std::optional<std::string> name;
  Format format = Format::text;
};

int import_files(const ImportArguments& given, const Tool& tool) {
  std::vector<LogFile> files;
  for (const auto& log : given.logs) files.push_back({log, read_user_file(log, max_log_bytes)});
  require_new_output("-o", given.output, given.logs);
  Result result = new_result(given.name.value_or(given.output.stem()), tool);
  if (trim(result.name).empty()) throw BadInput("--name: the name is empty");
  const Vocabulary vocabulary = installed_vocabulary();
  const auto remarks = import_logs(files, vocabulary, result);
  const std::string text = to_json(result);
  if (text.size() > max_result_bytes)
    throw BadInput("these logs make a result larger than the limit of {}; import fewer at once",
                   format_bytes(max_result_bytes));
  replace_file(given.output, text);
  std::cout << (given.format == Format::json ? text : summary_of(result, vocabulary, Style::of_standard_output()))
            << std::flush;
  for (const auto& remark : remarks) std::cerr << printable(remark) << '\n';
  std::cerr << "\nResult: " << printable(given.output.string()) << '\n';
  return exit_status::done;
}

Action declare_import(CommandLine& line) {
  const auto given = std::make_shared<ImportArguments>();
  line.list("LOG", "",
            "Output of OSU, IMB, STREAM, BabelStream, bandwidthTest, nvbandwidth, fio or Google Benchmark",
            given->logs)
      .required();
  line.value("-o,--output", "RESULT", "The result to write", given->output).required();
  line.value("--name", "NAME", "The result's name; by default the file's", given->name);
  declare_json(line, given->format);
  return [given](const Invocation& invocation) { return import_files(*given, invocation.tool); };
}

}  // namespace

const Subcommand import_command{"import", declare_import, "Turn other tools' logs into a result",
                                "osu_latency.txt stream.txt -o old.json"};

}  // namespace hwlimits
