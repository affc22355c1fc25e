#include "importers/import.hpp"

#include <iostream>

#include "cli/inputs.hpp"
#include "cli/runner.hpp"
#include "cli/summary.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {

int import_command(const ImportRequest& request, Format format) {
  std::vector<LogFile> files;
  for (const auto& log : request.logs) files.push_back({log, read_user_file(log, max_log_bytes)});
  require_new_output("-o", request.output, request.logs);
  Result result = new_result(request.name.value_or(request.output.stem()), request.tool);
  if (trim(result.name).empty()) throw BadInput("--name: the name is empty");
  const auto remarks = import_logs(files, vocabulary_of(find_benchmarks(), {}), result);
  const std::string text = to_json(result);
  if (text.size() > max_result_bytes)
    throw BadInput("these logs make a result larger than the limit of {}; import fewer at once",
                   format_bytes(max_result_bytes));
  replace_file(request.output, text);
  std::cout << (format == Format::json ? text : summary_of(result, Style::of_standard_output())) << std::flush;
  for (const auto& remark : remarks) std::cerr << printable(remark) << '\n';
  std::cerr << "\nResult: " << printable(request.output.string()) << '\n';
  return exit_status::done;
}

}  // namespace hwlimits
