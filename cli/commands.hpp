// The subcommands. Each returns the exit status, or throws BadInput (status 2) or another error (status 4).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/options.hpp"
#include "machine/files.hpp"
#include "result/result.hpp"

namespace hwlimits {

namespace exit_status {
inline constexpr int done = 0;
inline constexpr int bad_input = 2;
inline constexpr int broken = 4;
inline constexpr int signal_base = 128;
}  // namespace exit_status

struct RunRequest {
  std::vector<std::string> what;
  Options options;
  std::optional<std::string> output;
  std::optional<std::string> name;
  /// Replaces each benchmark's own deadline.
  std::optional<double> timeout;
  bool dry_run = false;
  bool json = false;
  bool html = false;
  Tool tool;
};

enum class Format { text, json, csv };

int run_command(RunRequest request);
int list_command(Format format);
int info_command(Format format);
int show_command(const Path& file, Format format);
int report_command(const Path& file, const Path& output);

/// Prints the device facts as a result. `run` and `info` call it in a child, so that a driver's crash or hang
/// cannot take them along.
int probe_command(const std::vector<std::string>& devices, bool list_all);
std::vector<Fact> probe_devices(const std::vector<std::string>& devices, bool list_all);

Result load_result(const Path& file);
/// The result that a child printed, past whatever its drivers printed around it.
Result result_in(const std::string& output, const std::string& source);

}  // namespace hwlimits
