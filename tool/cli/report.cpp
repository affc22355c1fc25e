#include <iostream>

#include "cli/commands.hpp"
#include "importers/kernel_table.hpp"
#include "inputs/fleet_folder.hpp"
#include "inputs/history_inputs.hpp"
#include "inputs/machines.hpp"
#include "inputs/profile_file.hpp"
#include "inputs/user_files.hpp"
#include "judge/fleet/baseline.hpp"
#include "judge/pooling.hpp"
#include "judge/roofline/roofline.hpp"
#include "machine/streams.hpp"
#include "privacy/anonymize.hpp"
#include "report/pages.hpp"
#include "result/result_json.hpp"
#include "runner/catalog.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

struct ReportRequest {
  MachineChoice machines;
  std::optional<Path> output{};
  std::optional<Path> figures{};
  std::optional<Path> site{};
  std::optional<Path> kernels{};
  std::optional<Path> spec{};
  std::optional<Path> baseline{};
  bool history = false;
  FigureStyle style{};
  std::string title{};
  std::string version{};
};

/// Past this there are no more colours and markers to tell the machines apart.
constexpr std::size_t most_machines = 12;

std::string page_format(const Path& output) {
  const std::string extension = lower_case(output.extension().string());
  if (extension == ".html" || extension == ".htm") return "html";
  if (extension == ".md" && is_stream(output))
    throw BadInput("-o {}: Markdown has its figures beside it, and that is a stream; name a file", output.string());
  if (extension == ".md" || extension == ".tex") return extension.substr(1);
  if (is_stream(output)) return "html";
  throw BadInput("-o {}: a report's name must end in .html or .md, or in .tex for its tables", output.string());
}

Page page_of_profile(const ReportRequest& request, const Path& file) {
  const MachineChoice& choice = request.machines;
  if (choice.inputs.size() > 1 || request.site || request.kernels || request.spec || choice.pool ||
      choice.labels.size() > 1)
    throw BadInput(
        "{} is a profile, which is drawn alone: without other files, --site, --kernels, --spec or --pool",
        file.string());
  profiling::Profile profile = load_profile(file);
  if (choice.anonymize) profile = anonymized(profile);
  if (!choice.labels.empty()) profile.machine.name = choice.labels.front();
  return profile_page(profile);
}

Page page_of_fleet(const ReportRequest& request) {
  if (request.kernels || !request.machines.labels.empty())
    throw BadInput("--kernels and --label need result files, and a folder alone is drawn as a cluster");
  const FleetFolder folder{request.machines.inputs.front()};
  if (folder.result_files().empty())
    throw BadInput("{} holds no result; name a result, or a folder that `hwlimits slurm` filled",
                   folder.root.string());
  const Vocabulary installed = installed_vocabulary();
  const bool anonymizes = request.machines.anonymize;
  Anonymizer anonymizer;
  std::function<void(Result&)> rename;
  if (anonymizes) {
    const auto learn = [&](Result& result) { anonymizer.learn(result); };
    folder.load(installed, learn);
    if (request.baseline) load_earlier_fleet(*request.baseline, folder.root, installed, learn);
    anonymizer.number_names("node");
    rename = [&](Result& result) { result = anonymizer.renamed(std::move(result)); };
  }
  const auto prepared = [&](Fleet fleet) {
    if (anonymizes) fleet.forget_file_names();
    return fleet;
  };
  std::optional<Baseline> baseline;
  if (request.baseline)
    baseline = baseline_of(prepared(load_earlier_fleet(*request.baseline, folder.root, installed, rename)));
  const Fleet fleet = prepared(folder.load(installed, rename));
  std::optional<Spec> spec;
  if (request.spec) spec = load_spec(*request.spec, fleet.vocabulary);
  const FleetVerdict verdict = judge_fleet(fleet, spec, baseline ? &*baseline : nullptr);
  Page page = fleet_page(fleet, verdict);
  const auto& answer = page.document.answer;
  if (answer && answer->verdict == Verdict::inconclusive && !has_folder(folder.jobs())) {
    const std::string hint =
        "A folder is judged as a cluster, whose nodes are held against their like. To compare different machines, "
        "name their files, as in FOLDER/*.json, or add --site.";
    page.document.blocks.insert(page.document.blocks.begin(), Paragraph{hint});
    std::cerr << hint << '\n';
  }
  if (anonymizes) page.document.reword([&](const std::string& text) { return anonymizer.without_names(text); });
  return page;
}

Page page_of_history(const ReportRequest& request) {
  const Vocabulary installed = installed_vocabulary();
  const auto machines = load_histories(request.machines, installed);
  if (machines.size() > most_machines)
    throw BadInput(
        "one page holds the histories of {} machines, and there are {}; name a cluster's folders instead",
        most_machines, machines.size());
  return history_page(machines, extended(installed, machines));
}

/// Puts each line's verdict at the top of the page.
Page with_spec(Page page, const Spec& spec, const std::vector<JudgedMachine>& machines) {
  CheckedMachines checked;
  for (const auto& machine : machines) checked.push_back(checked_machine(spec, machine.pooled, {}));
  const Document verdicts = check_document(spec, checked, SIZE_MAX / 2);
  std::vector<Document::Block> blocks{
      Heading{spec.name.empty() ? "The spec" : "The spec: " + spec.name, 2, "Spec"}};
  if (verdicts.answer) blocks.emplace_back(Paragraph{verdicts.answer->text, verdicts.answer->verdict});
  append(blocks, verdicts.blocks);
  append(blocks, page.document.blocks);
  page.document.blocks = std::move(blocks);
  return page;
}

std::vector<PlacedKernel> users_kernels(const Path& file, const std::vector<Machine>& machines,
                                        const Vocabulary& vocabulary) {
  std::vector<Result> named;
  for (const auto& machine : machines) named.push_back(pooled_runs(machine, vocabulary));
  const auto warn = [](const std::string& warning) { std::cerr << printable(warning) << '\n'; };
  auto kernels = place_kernels(parse_kernels(read_user_file(file, max_kernel_file_bytes), file.string(), warn),
                               named, vocabulary);
  for (const auto& placed : kernels) {
    if (!placed.flag.empty()) warn(shortened(placed.kernel.name, 60) + ": " + placed.flag);
  }
  return kernels;
}

/// Everything is drawn, and every name is checked, before anything is written.
class ReportFiles {
 public:
  ReportFiles(const ReportRequest& request, OutputGuard& guard, std::optional<OutputFile> page)
      : request_(request), guard_(guard), page_(std::move(page)) {}

  void draw(Page page) {
    if (!request_.title.empty()) page.document.title = request_.title;
    page.document.is_anonymized = request_.machines.anonymize;
    if (request_.figures) {
      for (const auto& file : figure_files(page, request_.style))
        add("--figures", *request_.figures / file.name, file, true);
    }
    if (page_ && page_format(page_->path()) == "html") page_text_ = html_page(page.document);
    if (page_ && page_format(page_->path()) == "md") draw_markdown(page);
    if (page_ && page_format(page_->path()) == "tex") page_text_ = as_latex(page.document);
  }

  /// Call it after every claim that lies in those folders.
  void require_no_names_left() const {
    if (!request_.machines.anonymize) return;
    for (const auto& [folder, flag] : folders_) guard_.require_no_names_left(flag, folder);
  }

  void write() {
    for (auto& [file, content] : files_) file.write(content);
    if (page_) page_->write(page_text_);
    if (page_) std::cerr << "Report: " << printable(page_->path().string()) << '\n';
    if (request_.figures) std::cerr << "Figures: " << printable(request_.figures->string()) << '\n';
  }

 private:
  void draw_markdown(const Page& page) {
    const Path& output = page_->path();
    const std::string earlier_page = read_up_to(output, max_result_bytes).value_or("");
    for (const auto& file : markdown_files(page, output.stem().string(), request_.style)) {
      const Path path = output.parent_path() / file.name;
      // A result there is the report's own only if the earlier page links to it.
      const bool was_part = file.kind == FileKind::figure || read_up_to(path, max_result_bytes) == file.content ||
                            earlier_page.find("/" + path.filename().string() + ")") != std::string::npos;
      if (file.name.empty()) page_text_ = file.content;
      if (!file.name.empty()) add("-o", path, file, was_part);
    }
  }

  void add(const char* flag, const Path& path, const PageFile& file, bool was_part) {
    if (folders_.emplace(path.parent_path(), flag).second) make_folder(path.parent_path());
    files_.emplace_back(guard_.derived(flag, "a report", path, file.kind, was_part), file.content);
  }

  const ReportRequest& request_;
  OutputGuard& guard_;
  std::optional<OutputFile> page_;
  std::string page_text_;
  std::vector<std::pair<OutputFile, std::string>> files_;
  /// Each with the flag that names it.
  std::map<Path, const char*> folders_;
};

void report_machines(const ReportRequest& request, const MachineChoice& choice, OutputGuard& guard,
                     ReportFiles& files) {
  // That takes seconds before the first page is drawn.
  if (constexpr std::size_t many = 25; request.site && choice.inputs.size() >= many)
    std::cerr << "Reading " << choice.inputs.size() << " results\n";
  const auto machines = load_machines(choice);
  const bool has_page = request.output || request.figures;
  if (has_page && machines.size() > most_machines)
    throw BadInput(
        "one page holds {} machines, and there are {}; use --site for a catalogue, or name their folder for a "
        "cluster",
        most_machines, machines.size());
  const Vocabulary vocabulary = extended(installed_vocabulary(), machines);
  const auto kernels =
      request.kernels ? users_kernels(*request.kernels, machines, vocabulary) : std::vector<PlacedKernel>();
  const bool compares = has_page && machines.size() > 1;
  const auto [judged, comparison, basis] = judge_machines(machines, choice, vocabulary, compares);
  ChartContext context{vocabulary};
  for (const auto& placed : kernels)
    context.kernels.push_back({&placed, &judged[placed.machine].pooled, context.kernels.size() + 1});
  if (has_page) {
    Page page = compares ? comparison_page(judged, comparison, context) : machine_page(judged.front(), context);
    if (request.spec) page = with_spec(std::move(page), load_spec(*request.spec, vocabulary), judged);
    files.draw(std::move(page));
  }
  if (!request.site) return;
  write_site({*request.site, request.title.empty() ? "Measured limits" : request.title, choice.anonymize,
              request.version, basis},
             judged, context, guard);
  std::cerr << "Site: " << printable((*request.site / "index.html").string()) << '\n';
}

int write_report(const ReportRequest& request, std::optional<OutputFile> page = {}) {
  if (!request.output && !request.figures && !request.site)
    throw BadInput("say where the report goes: -o PAGE.html, -o PAGE.md, --figures DIR or --site DIR");
  MachineChoice choice = request.machines;
  if (request.site) choice.inputs = with_folders_opened(choice.inputs);
  std::vector<Path> inputs;
  for (const auto& input : choice.inputs) append(inputs, files_behind(input));
  const bool is_fleet = choice.inputs.size() == 1 && has_folder(choice.inputs.front()) && !choice.pool;
  if (request.history && (request.site || request.kernels || request.spec || request.baseline))
    throw BadInput("--history is a page of its own; leave out --site, --kernels, --spec and --baseline");
  if (request.spec && request.site) throw BadInput("--spec is for one page, and not for --site");
  const bool sets_basis = !choice.metrics.empty() || !choice.prices.empty() || !choice.per.empty();
  if (sets_basis && !request.site && (request.history || choice.inputs.size() == 1))
    throw BadInput("--metrics, --price and --per are for a comparison; name two or more results, or add --site");
  if (request.baseline && !is_fleet)
    throw BadInput("--baseline goes with a cluster's folder; to hold a result against another, name them both");
  for (const auto& input : {request.kernels, request.spec, request.baseline}) {
    if (input) append(inputs, files_behind(*input));
  }
  OutputGuard guard(inputs);
  if (!page && request.output) {
    page_format(*request.output);
    page = guard.named("-o", *request.output, FileKind::page);
  }
  ReportFiles files(request, guard, page);
  if (request.history) {
    files.draw(page_of_history(request));
  } else if (const auto profile = std::ranges::find_if(choice.inputs, is_profile_file);
             profile != choice.inputs.end()) {
    files.draw(page_of_profile(request, *profile));
  } else if (is_fleet) {
    files.draw(page_of_fleet(request));
  } else {
    report_machines(request, choice, guard, files);
  }
  files.require_no_names_left();
  files.write();
  return exit_status::done;
}

Action declare_report(CommandLine& line) {
  const auto given = std::make_shared<ReportRequest>();
  declare_machines(line, given->machines, "One to twelve results, or a cluster's folder");
  line.value("-o,--output", "PAGE", "The page to write: .html, .md with figures beside it, or .tex", given->output);
  line.value("--title", "TEXT", "The page's title", given->title);
  line.value("--kernels", "FILE", "Your kernels, as a CSV of name,flops,bytes,seconds or from Nsight Compute",
             given->kernels);
  line.value("--spec", "SPEC", "Also give the verdict on each line of this spec", given->spec);
  line.value("--baseline", "DIR", "An earlier folder of the same cluster: say what has become slower",
             given->baseline);
  line.flag("--history", "Draw the runs, or a cluster's folders, against their dates", given->history);
  line.value("--figures", "DIR", "Write each figure to this folder", given->figures);
  line.value("--figure-format,--format", "NAME", "For --figures and Markdown; svg by default", given->style.format)
      .one_of({"svg", "png", "pdf"});
  line.on_value("--figure-size", "SIZE", "Such as 3.5in, 8.5cm or 120x80mm; by default 5.4in wide",
                [given](const std::string& text) { given->style.set_size(text); });
  line.on_value("--dpi", "N", "Dots per inch of a PNG; 160 by default", [given](const std::string& text) {
    given->style.dots_per_inch = parse_flag("--dpi", text, unit::number, 30);
    if (given->style.dots_per_inch > 1200) throw BadInput("--dpi: {} is too fine; give at most 1200", text);
  });
  line.flag("--no-figure-titles", "Leave the title and the caption out of each figure", given->style.is_bare);
  line.value("--site", "DIR", "Write a catalogue: an index to filter and compare, and a page for each machine",
             given->site);
  return [given](const Invocation& invocation) {
    given->version = invocation.tool.version + " " + invocation.tool.commit;
    return write_report(*given);
  };
}

}  // namespace

void write_page(const Path& result, const OutputFile& page) {
  write_report({.machines = {{result}}, .output = page.path()}, page);
}

const Subcommand report_command{"report", declare_report, "Draw results as one offline page",
                                "a.json b.json -o both.html --anonymize"};

}  // namespace hwlimits
