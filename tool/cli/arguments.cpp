// Every subcommand's flags. They share one file because the parser's header is slow to compile.
#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/manual.hpp"
#include "cli/version.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using Action = std::function<int()>;

CLI::Option* add_text(CLI::App& command, const char* flag, const char* type, const char* help,
                      const std::function<void(const std::string&)>& take) {
  return command.add_option_function<std::string>(flag, take, help)->type_name(type);
}

/// For a string, a path or an optional one.
template <class Target>
CLI::Option* add_value(CLI::App& command, const char* flag, const char* type, const char* help, Target& target) {
  return add_text(command, flag, type, help, [&](const std::string& text) { target = text; });
}

template <class Target>
CLI::Option* add_quantity(CLI::App& command, const char* flag, const char* type, const char* help,
                          const char* base_unit, double least, Target& target) {
  return add_text(command, flag, type, help, [&target, flag, base_unit, least](const std::string& text) {
    target = parse_flag(flag, text, base_unit, least);
  });
}

CLI::Option* add_repeated(CLI::App& command, const char* flag, const char* type, const char* help,
                          std::vector<std::string>& target) {
  return command.add_option(flag, target, help)->type_name(type)->allow_extra_args(false);
}

CLI::Option* add_files(CLI::App& command, const char* name, const char* help, std::vector<Path>& target) {
  return command
      .add_option_function<std::vector<std::string>>(
          name, [&](const auto& names) { target.assign(names.begin(), names.end()); }, help)
      ->type_name("");
}

/// The flags that choose an output format exclude each other.
void add_formats(CLI::App& command, Format& format, const std::vector<std::pair<Format, const char*>>& choices) {
  static const std::map<Format, const char*> flags{{Format::json, "--json"},
                                                   {Format::csv, "--csv"},
                                                   {Format::markdown, "--markdown"},
                                                   {Format::hostlist, "--hostlist"}};
  std::vector<CLI::Option*> added;
  for (const auto& choice : choices) {
    auto* option = command.add_flag_callback(
        flags.at(choice.first), [&format, chosen = choice.first] { format = chosen; }, choice.second);
    for (auto* earlier : added) option->excludes(earlier);
    added.push_back(option);
  }
}

void add_measuring_options(CLI::App& command, RunRequest& request, const char* scratch_help) {
  Options& options = request.options;
  auto* quick = command.add_flag_callback(
      "--quick", [&] { options.effort = Effort::quick; }, "Fewer and shorter samples");
  command
      .add_flag_callback(
          "--full", [&] { options.effort = Effort::full; }, "More samples and finer sweeps")
      ->excludes(quick);
  add_value(command, "--dir", "DIR", scratch_help, options.directory);
  add_repeated(command, "--device", "ID", "A device such as cuda:0; repeat it for several", options.devices);
  add_text(command, "--max-memory", "SIZE", "The most host memory to use, such as 2GiB",
           [&](const auto& text) { options.max_memory = parse_max_memory(text); });
  add_text(command, "--gpu-memory-peak", "RATE", "The card's rated bandwidth, where its driver has it wrong",
           [&](const auto& text) { options.gpu_memory_peak = parse_memory_peak(text); });
  add_text(command, "--sustain", "TIME", "Also hold full load for this long, such as 60s, to show throttling",
           [&](const auto& text) { options.sustain = parse_sustain(text); });
  add_quantity(command, "--timeout", "TIME", "Stop any one benchmark after this long, such as 90s", unit::seconds,
               1e-3, request.timeout);
  add_value(command, "--launcher", "COMMAND", R"(What starts MPI ranks, such as "mpirun -np 2 --host a,b")",
            request.launcher);
}

double parse_share(const char* flag, const std::string& text) {
  const double share = parse_flag(flag, text, unit::number, 0);
  if (share >= 1) throw BadInput("{}: {} is 100% or more; write a share such as 10%", flag, text);
  return share;
}

std::vector<CommandHelp> help_of(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command :
       app.get_subcommands([](const CLI::App* one) { return !one->get_group().empty(); })) {
    const std::string footer = command->get_footer();
    commands.push_back(
        {command->get_name(), command->get_description(), footer.substr(footer.find("hwlimits")), {}});
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      FlagHelp flag{{},
                    option->get_expected_min() > 0 && option->nonpositional() ? option->get_type_name() : "",
                    option->get_description()};
      for (const auto& name : option->get_snames()) flag.names.push_back("-" + name);
      for (const auto& name : option->get_lnames()) flag.names.push_back("--" + name);
      if (flag.names.empty()) flag.names.push_back(option->get_name());
      commands.back().flags.push_back(flag);
    }
  }
  return commands;
}

/// What the flags are read into. Each function declares one subcommand and returns what runs it.
struct Arguments {
  Format format = Format::text;
  Path file;
  RunRequest run;
  SlurmRequest slurm;
  std::optional<Path> fleet_spec;
  SpecRequest spec;
  CheckRequest check;
  OffloadRequest offload;
  CompareRequest compare;
  ReportRequest report;
  ImportRequest import;
  bool anonymize = false;
  std::string stage;
  bool list_all = false;

  void add_json(CLI::App& command) { add_formats(command, format, {{Format::json, "Print JSON"}}); }

  Action declare_run(CLI::App& command) {
    command.add_option("WHAT", run.what, "Topics (cpu, memory, disk, gpu, mpi) or benchmarks; all by default")
        ->type_name("");
    add_value(command, "-o,--output", "FILE", "The result file; by default a new one in this folder", run.output);
    add_value(command, "--name", "NAME", "The result's name; by default the node's", run.name);
    add_measuring_options(command, run, "A folder on the disk to measure; by default this one");
    command.add_flag("--dry-run", run.dry_run, "Print the plan and measure nothing");
    command.add_flag("--html", run.html, "Also write the report beside the result");
    command.add_flag("--json", run.json, "Print the plan or the result as JSON");
    return [this] { return run_command(run); };
  }

  Action declare_list(CLI::App& command) {
    add_json(command);
    return [this] { return list_command(format); };
  }

  Action declare_info(CLI::App& command) {
    add_json(command);
    return [this] { return info_command(format); };
  }

  Action declare_show(CLI::App& command) {
    add_value(command, "RESULT", "", "A file that `hwlimits run` wrote", file)->required();
    add_formats(command, format, {{Format::json, "Print JSON"}, {Format::csv, "Print every metric as CSV"}});
    command.add_flag("--anonymize", anonymize, "Leave out names, paths, serial numbers and addresses");
    return [this] { return show_command(file, anonymize, format); };
  }

  void add_job_options(CLI::App& command) {
    slurm.run.options.directory.clear();
    add_value(command, "-o,--output", "DIR", "A folder that all nodes share; results already in it are kept",
              slurm.folder)
        ->required();
    add_repeated(command, "--measure", "WHAT",
                 "Topics or benchmarks for each node; by default cpu, memory, disk and gpu", slurm.run.what)
        ->delimiter(',');
    add_measuring_options(command, slurm.run, "Each node's scratch folder; by default a local one");
    add_quantity(command, "--link-budget", "TIME",
                 "Past this, links are only sampled; 0s leaves them out (default 5min)", unit::seconds, 0,
                 slurm.link_budget);
    add_quantity(command, "--link-timeout", "TIME",
                 "How long a link may be silent before it counts as hung (default 60s)", unit::seconds, 1,
                 slurm.link_timeout);
  }

  Action declare_slurm(CLI::App& command) {
    add_job_options(command);
    auto* wait = command.add_flag("--wait", slurm.wait, "Follow the job, and end with the fleet's verdict");
    command.add_flag("--dry-run", slurm.run.dry_run, "Print the job script and submit nothing");
    add_formats(command, format, {{Format::json, "Print the verdict as JSON"}});
    command.get_option("--json")->needs(wait);
    return [this] { return slurm_command(slurm, format); };
  }

  Action declare_stage(CLI::App& command) {
    add_value(command, "STAGE", "", "", stage)
        ->required()
        ->check(CLI::IsMember({"nodes", "links", "suspects", "node", "node-again"}));
    add_job_options(command);
    return [this] { return slurm_stage_command(stage, slurm); };
  }

  Action declare_fleet(CLI::App& command) {
    add_value(command, "DIR", "", "A folder of results, such as `hwlimits slurm` fills", file)->required();
    add_formats(command, format,
                {{Format::json, "Print JSON"}, {Format::hostlist, "Print only the nodes at fault, for scontrol"}});
    add_value(command, "--spec", "SPEC", "Every node must also meet this spec", fleet_spec);
    return [this] { return fleet_command(file, fleet_spec, format); };
  }

  Action declare_spec(CLI::App& command) {
    add_files(command, "RESULT", "Machines on which the product runs well", spec.good)->required();
    add_value(command, "-o,--output", "SPEC", "The file to write", spec.output);
    add_files(command, "--bad", "Machines on which it does not", spec.bad)->type_name("RESULT");
    add_repeated(command, "--metrics", "NAMES",
                 "Metrics and facts, or how they start, in place of the headline ones", spec.metrics)
        ->delimiter(',');
    add_text(command, "--margin", "SHARE",
             "How far below the weakest machine to set a measured bound (default 10%)",
             [this](const auto& text) { spec.margin = parse_share("--margin", text); });
    add_value(command, "--name", "NAME", "The product's name; by default the file's", spec.name);
    return [this] { return spec_command(spec); };
  }

  Action declare_check(CLI::App& command) {
    add_value(command, "SPEC", "", "A spec file", check.spec)->required();
    add_files(command, "RESULT", "Results to judge; with none, this machine is measured", check.results);
    add_value(command, "-o,--output", "FILE", "Save what was measured as a result", check.run.output);
    add_value(command, "--name", "NAME", "The result's name; by default the node's", check.run.name);
    add_measuring_options(command, check.run, "A folder on the disk to measure; by default this one");
    add_value(command, "--junit", "FILE", "Also write the verdicts as JUnit XML", check.junit);
    add_formats(
        command, format,
        {{Format::json, "Print JSON"}, {Format::markdown, "Print the spec as a table of system requirements"}});
    return [this] { return check_command(check, format); };
  }

  Action declare_offload(CLI::App& command) {
    add_value(command, "RESULT", "", "A result with the topics cpu, memory and gpu", offload.result)->required();
    add_quantity(command, "--bytes-in", "SIZE", "What goes to the device, such as 8MB", unit::bytes, 0,
                 offload.bytes_in);
    add_quantity(command, "--bytes-out", "SIZE", "What comes back", unit::bytes, 0, offload.bytes_out);
    add_quantity(command, "--flops", "COUNT", "Floating-point operations in the job, such as 2e9", unit::operations,
                 0, offload.flops);
    add_value(command, "--kernel", "NAME", "A preset in place of those three: axpy, gemm, fft, stencil or nbody",
              offload.kernel);
    add_quantity(command, "--size", "N",
                 "The preset's elements, points or bodies, or the edge of its matrix or cube", unit::number, 1,
                 offload.size);
    add_value(command, "--precision", "NAME", "fp32 by default", offload.precision)
        ->transform(CLI::IsMember({"fp16", "fp32", "fp64"}, CLI::ignore_case));
    add_quantity(command, "--launches", "N", "Kernel launches in the job (default 1)", unit::number, 1,
                 offload.launches);
    add_quantity(command, "--per-second", "N", "Jobs a second, for a steady stream's share of the link", unit::rate,
                 1e-9, offload.per_second);
    add_quantity(command, "--measured", "TIME", "Your own code's time, such as 12ms, for its share of the roof",
                 unit::seconds, 1e-9, offload.measured);
    add_json(command);
    return [this] { return offload_command(offload, format); };
  }

  static void add_machine_options(CLI::App& command, MachineChoice& machines, const char* help) {
    add_files(command, "RESULT", help, machines.inputs)->required();
    add_repeated(command, "--label", "NAME", "A name for each result, in their order", machines.labels);
    command.add_flag("--pool", machines.pool, "Take results of one name or label as runs of one machine");
    command.add_flag("--anonymize", machines.anonymize, "Leave out names, paths, serial numbers and addresses");
  }

  Action declare_compare(CLI::App& command) {
    add_machine_options(command, compare.machines, "Two or more results; a folder is the runs of one machine");
    command.add_flag("--fail-on-regression", compare.fail_on_regression,
                     "End with status 1 if any figure is worse than the first's");
    add_text(command, "--threshold", "SHARE", "The smallest change that counts (default 5%)",
             [this](const auto& text) { compare.threshold = parse_share("--threshold", text); });
    add_formats(command, format,
                {{Format::json, "Print JSON"}, {Format::csv, "Print CSV"}, {Format::markdown, "Print Markdown"}});
    return [this] { return compare_command(compare, format); };
  }

  Action declare_report(CLI::App& command) {
    add_machine_options(command, report.machines, "One to twelve results, or a cluster's folder");
    add_value(command, "-o,--output", "PAGE", "The page to write: .html, or .md with figures beside it",
              report.output);
    add_value(command, "--title", "TEXT", "The page's title", report.title);
    add_value(command, "--kernels", "FILE",
              "Your kernels, as a CSV of name,flops,bytes,seconds or from Nsight Compute", report.kernels);
    add_value(command, "--figures", "DIR", "Write each figure to this folder", report.figures);
    add_value(command, "--figure-format,--format", "NAME", "For --figures and Markdown; svg by default",
              report.figure_format)
        ->transform(CLI::IsMember({"svg", "png", "pdf"}, CLI::ignore_case));
    add_value(command, "--site", "DIR", "Write a catalogue: a sortable index and a page for each machine",
              report.site);
    return [this] { return report_command(report); };
  }

  Action declare_import(CLI::App& command) {
    add_files(command, "LOG",
              "Output of OSU, IMB, STREAM, BabelStream, bandwidthTest, nvbandwidth, fio or Google Benchmark",
              import.logs)
        ->required();
    add_value(command, "-o,--output", "RESULT", "The result to write", import.output)->required();
    add_value(command, "--name", "NAME", "The result's name; by default the file's", import.name);
    add_json(command);
    return [this] { return import_command(import, format); };
  }

  Action declare_manual(CLI::App& command) {
    add_value(command, "KIND", "", "", stage)->required()->check(CLI::IsMember({"man", "bash"}));
    add_value(command, "FILE", "", "", file)->required();
    return [this, app = command.get_parent()] {
      replace_file(file, (stage == "man" ? man_page : bash_completion)(help_of(*app)));
      return exit_status::done;
    };
  }

  Action declare_probe(CLI::App& command) {
    command.add_option("--device", run.options.devices);
    command.add_flag("--all", list_all);
    return [this] { return probe_command(run.options.devices, list_all); };
  }
};

struct Subcommand {
  const char* name;
  Action (Arguments::*declare)(CLI::App&);
  /// Null for one that only hwlimits itself calls.
  const char* help = nullptr;
  const char* example = nullptr;
};

const std::vector<Subcommand> subcommands{
    {"run", &Arguments::declare_run, "Measure this machine, print a summary and write a result",
     "cpu memory --quick -o box.json"},
    {"list", &Arguments::declare_list, "List the benchmarks and their metrics", "--json"},
    {"info", &Arguments::declare_info, "Show this machine's inventory without measuring", "--json"},
    {"show", &Arguments::declare_show, "Print a result's summary again", "box.json --csv"},
    {"spec", &Arguments::declare_spec, "Write a minimum spec that the given machines meet",
     "good1.json good2.json --bad slow.json -o acme.toml"},
    {"check", &Arguments::declare_check, "Judge this machine, or results, against a spec",
     "acme.toml -o for-support.json"},
    {"offload", &Arguments::declare_offload, "Say whether a job belongs on the CPU or a GPU",
     "box.json --bytes-in 8MB --bytes-out 8MB --flops 2e9"},
    {"slurm", &Arguments::declare_slurm,
     "Submit a job that measures every node and link; sbatch's options follow --",
     "-o accept --wait -- -N 500 -p batch"},
    {"fleet", &Arguments::declare_fleet, "Name a cluster's slow nodes and links", "accept --hostlist"},
    {"compare", &Arguments::declare_compare, "Give each figure's ratio to the first result's",
     "before.json after.json --fail-on-regression"},
    {"import", &Arguments::declare_import, "Turn other tools' logs into a result",
     "osu_latency.txt stream.txt -o old.json"},
    {"report", &Arguments::declare_report, "Draw results as one offline page",
     "a.json b.json -o both.html --anonymize"},
    {"slurm-stage", &Arguments::declare_stage},
    {"write-manual", &Arguments::declare_manual},
    {"probe-devices", &Arguments::declare_probe}};

}  // namespace

int dispatch(std::vector<std::string> words) {
  Arguments arguments;
  words.front() = "hwlimits";
  arguments.run.tool = arguments.import.tool = arguments.check.run.tool =
      arguments.slurm.run.tool = {version, commit, words};
  if (const auto mark = std::find(words.begin(), words.end(), "--"); mark != words.end() && words[1] == "slurm") {
    arguments.slurm.sbatch_arguments.assign(mark + 1, words.end());
    words.erase(mark, words.end());
  }

  CLI::App app("Finds a machine's real limits.", "hwlimits");
  app.set_version_flag("--version", version_text);
  app.require_subcommand(0, 1);
  std::map<std::string, Action> actions;
  std::vector<std::string> names;
  for (const auto& [name, declare, help, example] : subcommands) {
    CLI::App* command =
        help == nullptr
            ? app.add_subcommand(name)->group("")
            : app.add_subcommand(name, help)->footer(fmt::format("Example: hwlimits {} {}", name, example));
    actions[name] = (arguments.*declare)(*command);
    if (help != nullptr) names.emplace_back(name);
  }

  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& wish) {
    return app.exit(wish);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (chosen.empty() && words.size() > 1 && !words[1].starts_with('-'))
      throw BadInput(R"(unknown command "{}"{} (see hwlimits --help))", words[1], suggestion(words[1], names));
    const std::string name = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw BadInput("{}{} (see hwlimits {}--help)", error.what(),
                   name == "slurm " && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr
                       ? "; put sbatch's options after --"
                       : "",
                   name);
  }
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) return actions.at(chosen.front()->get_name())();
  std::cerr << app.help();
  return exit_status::bad_input;
}

}  // namespace hwlimits
