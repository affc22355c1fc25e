#include "cli/result_output.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "machine/process.hpp"
#include "machine/streams.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// For a result that the user has not named: here, or from a read-only folder the temporary one.
Path default_folder() {
  try {
    require_writable("./hwlimits-result.json");
    return {};
  } catch (const BadInput&) {
    std::error_code error;
    Path temporary = std::filesystem::temp_directory_path(error);
    if (error) throw;
    require_writable(temporary / "hwlimits-result.json");
    std::cerr << "This folder cannot be written, so the result goes to " << printable(temporary.string()) << '\n';
    return temporary;
  }
}

OutputFile page_beside(Path result, OutputGuard& guard) {
  return guard.derived("--html", "a report", result.replace_extension(".html"), FileKind::page);
}

}  // namespace

ResultOutput::ResultOutput(OutputGuard& guard, const std::optional<Path>& output, bool with_page, bool is_burn_in)
    : with_page_(with_page) {
  const auto chosen = guard.named("-o", output, FileKind::result);
  file = ResultFile(chosen, chosen ? Path() : default_folder());
  if (!chosen) return;
  if (is_burn_in && chosen->earlier().is_finished && !chosen->earlier().is_burn_in)
    throw BadInput(
        "-o {}: that is a finished result, whose figures a burn-in lacks; name another file, or delete that one",
        output->string());
  if (with_page && output->extension() == ".html")
    throw BadInput("-o names the result, not the report; end it in .json");
  if (with_page && is_stream(*output))
    throw BadInput("--html writes the report beside the result, and {} is a stream; name a file with -o",
                   output->string());
  if (with_page) page_ = page_beside(*output, guard);
}

void ResultOutput::deliver() {
  const Path path = file.saved_path();
  std::cerr << "\nResult: " << printable(path.string()) << '\n';
  if (OutputGuard guard; with_page_ && stop_signal() == 0)
    write_page(path, page_ ? *page_ : page_beside(path, guard));
}

}  // namespace hwlimits
