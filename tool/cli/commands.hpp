// The subcommands. Each returns the exit status, or throws BadInput (status 2) or another error (status 4).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "machine/files.hpp"
#include "protocol/options.hpp"
#include "result/result.hpp"

namespace hwlimits {

namespace exit_status {
inline constexpr int done = 0;
inline constexpr int refused = 1;
inline constexpr int bad_input = 2;
inline constexpr int no_verdict = 3;
inline constexpr int broken = 4;
inline constexpr int signal_base = 128;

inline int of(Verdict verdict) {
  return verdict == Verdict::pass ? done : verdict == Verdict::fail ? refused : no_verdict;
}
}  // namespace exit_status

enum class Format { text, json, csv, markdown, hostlist };

struct RunRequest {
  std::vector<std::string> what;
  Options options;
  std::optional<std::string> output;
  std::optional<std::string> name;
  std::optional<std::string> launcher;
  /// Replaces each benchmark's own deadline.
  std::optional<double> timeout;
  bool dry_run = false;
  bool json = false;
  bool html = false;
  Tool tool;
};

struct SlurmRequest {
  Path folder;
  /// For each node. Its scratch folder is empty unless the user names one.
  RunRequest run;
  double link_budget = 300;
  /// How long the links may all be silent before one counts as hung.
  double link_timeout = 60;
  bool wait = false;
  std::vector<std::string> sbatch_arguments;
};

struct SpecRequest {
  std::vector<Path> good;
  std::vector<Path> bad;
  std::optional<Path> output;
  std::optional<std::string> name;
  std::vector<std::string> metrics;
  double margin = 0.1;
};

struct CheckRequest {
  Path spec;
  /// With none, this machine is measured.
  std::vector<Path> results;
  RunRequest run;
  std::optional<Path> junit;
};

struct OffloadRequest {
  Path result;
  std::optional<double> bytes_in;
  std::optional<double> bytes_out;
  std::optional<double> flops;
  std::optional<std::string> kernel;
  std::optional<double> size;
  double launches = 1;
  std::string precision = "fp32";
  std::optional<double> per_second;
  std::optional<double> measured;
};

struct MachineChoice {
  std::vector<Path> inputs;
  std::vector<std::string> labels{};
  /// Whether results of one name are runs of one machine.
  bool pool = false;
  bool anonymize = false;
};

struct CompareRequest {
  MachineChoice machines;
  std::optional<double> threshold;
  bool fail_on_regression = false;
};

struct ReportRequest {
  MachineChoice machines;
  std::optional<Path> output{};
  std::optional<Path> figures{};
  std::optional<Path> site{};
  std::optional<Path> kernels{};
  std::string figure_format = "svg";
  std::string title{};
};

struct ImportRequest {
  std::vector<Path> logs;
  Path output;
  std::optional<std::string> name;
  Tool tool;
};

int run_command(const RunRequest& request);
int list_command(Format format);
int info_command(Format format);
int show_command(const Path& file, bool anonymized, Format format);
int compare_command(const CompareRequest& request, Format format);
int import_command(const ImportRequest& request, Format format);
int report_command(const ReportRequest& request);
int slurm_command(const SlurmRequest& given, Format format);
/// What the job script calls: "nodes", "links" or "suspects", and on each node "node" or "node-again".
int slurm_stage_command(const std::string& stage, const SlurmRequest& request);
int fleet_command(const Path& folder, const std::optional<Path>& spec, Format format);
int spec_command(const SpecRequest& request);
int check_command(const CheckRequest& request, Format format);
int offload_command(const OffloadRequest& request, Format format);

/// Prints the device facts as a result. `run` and `info` call it in a child, so that a driver's crash or hang
/// cannot take them along.
int probe_command(const std::vector<std::string>& devices, bool list_all);
std::vector<Fact> probe_devices(const std::vector<std::string>& devices, bool list_all);

/// The result that a child printed, past whatever its drivers printed around it.
Result result_in(const std::string& output, const std::string& source);

}  // namespace hwlimits
