#include "tracing/tracer.hpp"

#include <fstream>

#include "machine/clock.hpp"
#include "machine/files.hpp"
#include "machine/limits.hpp"
#include "support/text.hpp"

namespace hwlimits::tracing {
namespace {

/// Threads that write one line within this time pass it back and forth. It spans a few samples.
constexpr double sharing_seconds = 0.004;

/// Where glances are dear, so many are made beyond their budget, since fewer would tell nothing.
constexpr int most_unpaid_pairs = 24;
/// Each costs an open file.
constexpr std::size_t most_files_with_symbols = 200;
constexpr std::size_t most_ended_processes = 1024;

bool is_in_a_file(const CodeMapped& mapped) {
  return !mapped.is_image && Path(mapped.name).is_absolute() && !mapped.name.ends_with(" (deleted)");
}

/// A short program is gone before its samples are read, but its files are not.
Reader reader_of_file(const CodeMapped& mapped) {
  return [mapped](Address place, std::span<char> into) {
    std::ifstream file(Path(file_seen_by(mapped.process, mapped.name)), std::ios::binary);
    return file.seekg(static_cast<std::streamoff>(place)).read(into.data(), std::ssize(into)).gcount() > 0;
  };
}

/// Open MPI, MPICH and its relatives, and any launcher that speaks PMIx each set one of these.
int rank_of(int process) {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (const auto rank = leading_integer(environment_of(process, name))) return static_cast<int>(*rank);
  }
  return -1;
}

bool keeps_its_address(const Operand& operand) {
  return std::ranges::none_of(operand.site->instruction.steps, [&](const Step& step) {
    return step.to == operand.access().base.from || step.to == operand.access().index;
  });
}

}  // namespace

// A sample lands after the slow instruction. A comparison and its branch count as one there.
std::optional<Operand> Traces::awaited_by(Site* site) {
  Site* awaited = sites[site].previous;
  if (awaited != nullptr && awaited->instruction.kind == Instruction::Kind::branch) {
    SiteLog& branch = sites[awaited];
    if (branch.previous == nullptr) branch.previous = awaited->file->before(*awaited);
    awaited = branch.previous;
  }
  if (awaited == nullptr || awaited->instruction.accesses.empty()) return {};
  const Operand operand{awaited, 0};
  if (operand.access().is_local || operand.access().base.from == reg::here) return {};
  return operand;
}

Tracer::Tracer(const InstructionSet& set, const profiling::CacheSizes& caches, std::function<Reader(int)> memory_of)
    : traces_{set, caches},
      memory_of_(std::move(memory_of)),
      unmapped_("[unknown]", set, [](Address, std::span<char>) { return false; }) {}

Tracer::Process& Tracer::process(int id) {
  Process& process = processes_[id];
  if (!process.space) process.space = std::make_shared<AddressSpace>(AddressSpace{&traces_.set, memory_of_(id)});
  return process;
}

CodeFile& Tracer::open(const CodeMapped& mapped) {
  if (!is_in_a_file(mapped)) {
    const auto read = [memory = memory_of_(mapped.process), start = mapped.start](
                          Address place, std::span<char> into) { return memory(start + place, into); };
    CodeFile& file = traces_.files.emplace_back(mapped.name, traces_.set, read);
    if (mapped.is_image) find_symbols(file, mapped);
    return file;
  }
  CodeFile*& file = files_by_name_[{mapped.name, mapped.size}];
  if (file != nullptr) return *file;
  file = &traces_.files.emplace_back(mapped.name, traces_.set, reader_of_file(mapped));
  find_symbols(*file, mapped);
  return *file;
}

void Tracer::find_symbols(const CodeFile& file, const CodeMapped& mapped) {
  if (traces_.symbols.size() < most_files_with_symbols)
    traces_.symbols.try_emplace(&file, file_seen_by(mapped.process, mapped.name));
}

void Tracer::map_code(const CodeMapped& mapped) {
  process(mapped.process)
      .space->map(mapped.start, {mapped.start + mapped.size, is_in_a_file(mapped) ? mapped.file_offset : 0,
                                 [this, mapped]() -> CodeFile& { return open(mapped); }});
}

void Tracer::add(const std::vector<ProgramEvent>& events, double glancing_seconds) {
  std::vector<Neighbours> pairs;
  std::map<int, Neighbours> latest;
  writers_.clear();
  for (const ProgramEvent& event : events) {
    if (const auto* sample = std::get_if<ThreadSample>(&event)) {
      count(*sample);
      Neighbours& pair = latest[sample->thread];
      const auto& space = process(sample->process).space;
      pair = {space, pair.space == space ? pair.later : nullptr, sample};
      if (pair.earlier != nullptr) pairs.push_back(pair);
    } else if (const auto* mapped = std::get_if<CodeMapped>(&event)) {
      map_code(*mapped);
    } else if (const auto* began = std::get_if<ProcessBegan>(&event)) {
      processes_.erase(began->process);
      if (processes_.contains(began->parent))
        process(began->process).space->code = process(began->parent).space->code;
    } else {
      process(std::get<ProcessEnded>(event).process).has_ended = true;
    }
  }
  // A process's other threads may outlive its first one, so it is kept for a while.
  const auto has_ended = [](const auto& one) { return one.second.has_ended; };
  if (std::cmp_greater(std::ranges::count_if(processes_, has_ended), most_ended_processes))
    std::erase_if(processes_, has_ended);

  // Every thread and moment gets the same chance, but close pairs tell the most and get a better one.
  for (Neighbours& pair : pairs) {
    const bool is_close = Retrace::suits(pair.later->seconds - pair.earlier->seconds);
    pair.lot = std::uniform_real_distribution(0.0, is_close ? 0.25 : 1.0)(chance_);
  }
  std::ranges::sort(pairs, {}, &Neighbours::lot);
  seconds_in_hand_ = std::min(seconds_in_hand_, 0.0) + glancing_seconds;
  for (const Neighbours& pair : pairs) {
    if (seconds_in_hand_ <= 0 && unpaid_pairs_ == most_unpaid_pairs) break;
    unpaid_pairs_ += seconds_in_hand_ <= 0 ? 1 : 0;
    const auto cpu_time = [] { return thread_cpu_seconds().value_or(now_seconds()); };
    const double before = cpu_time();
    look_at(pair);
    seconds_in_hand_ -= cpu_time() - before;
    if (seconds_in_hand_ <= 0) break;
  }
}

void Tracer::count(const ThreadSample& sample) {
  Process& owner = process(sample.process);
  Site* site = owner.space->site_at(sample.address);
  if (site == nullptr) site = &unmapped_.at(0);
  ++samples_;
  ++site->samples;
  SiteLog& log = traces_.sites[site];
  if (log.number < 0) {
    log.number = static_cast<int>(traces_.sampled.size());
    traces_.sampled.push_back(site);
    if (log.previous == nullptr) log.previous = site->file->before(*site);
  }
  ++recent_samples_[log.number];
  if (!owner.rank) owner.rank = rank_of(sample.process);
  if (*owner.rank >= 0) ++traces_.samples_by_rank[*owner.rank][site];
  if (const auto operand = traces_.awaited_by(site); operand && keeps_its_address(*operand)) {
    if (const auto address = Registers(sample).address_of(operand->access()))
      traces_.operands[*operand].add_address(sample, *address);
  }
  if (log.loop == nullptr) return;
  ++log.loop->samples;
  if (shares_a_line(sample, *log.loop)) ++log.loop->sharing_samples;
}

bool Tracer::shares_a_line(const ThreadSample& sample, const LoopLog& loop) {
  const auto lines = loop.fixed_lines.find(sample.thread);
  if (lines == loop.fixed_lines.end()) return false;
  bool shares = false;
  for (const auto& [line, writes] : lines->second) {
    if (const auto writer = writers_.find({sample.process, line}); writer != writers_.end()) {
      const auto& [thread, cpu, seconds] = writer->second;
      shares =
          shares || (thread != sample.thread && cpu != sample.cpu && sample.seconds - seconds < sharing_seconds);
    }
  }
  for (const auto& [line, writes] : lines->second) {
    if (writes) writers_[{sample.process, line}] = {sample.thread, sample.cpu, sample.seconds};
  }
  return shares;
}

LoopLog* Tracer::note(const ThreadSample& sample, const Glance& glance) {
  if (glance.iteration.empty()) return nullptr;
  const auto place = [](const Site* site) { return std::pair(site->file, site->offset); };
  LoopLog& loop = traces_.loops[std::ranges::min(glance.iteration, {}, place)];
  loop.add(sample, glance);
  const auto claim = [](const Glance& one) { return std::pair(!one.is_regular, one.iteration.size()); };
  Site* previous = glance.iteration.back();
  for (Site* site : glance.iteration) {
    // From an inner loop's last turn, a glance goes round the outer one. So the shorter loop keeps an instruction,
    // unless it is irregular: a function that is called twice in an iteration seems to be such a loop.
    SiteLog& log = traces_.sites[site];
    if (log.loop == nullptr || claim(glance) <= claim(log.loop->example)) {
      log.loop = &loop;
      log.previous = previous;
    }
    previous = site;
  }
  for (const Walk& walk : glance.walks) traces_.operands[walk.operand].add_walk(walk);
  return &loop;
}

void Tracer::look_at(const Neighbours& pair) {
  // Both see one copy of each page. Otherwise a counter in memory, which has run on since, would pass for a move.
  std::map<Address, std::string> pages;
  const Reader read = [&](Address start, std::span<char> into) {
    const auto [page, is_new] = pages.try_emplace(start, into.size(), '\0');
    if (is_new && !pair.space->read(start, page->second)) page->second.clear();
    return page->second.copy(into.data(), into.size()) > 0;
  };
  const Glance earlier = glance_from(pair.space, read, *pair.earlier);
  LoopLog* loop = note(*pair.earlier, earlier);
  if (loop == nullptr) return;
  const Glance later = glance_from(pair.space, read, *pair.later);
  note(*pair.later, later);
  const double gap = pair.later->seconds - pair.earlier->seconds;
  for (const Walk& walk : earlier.walks) {
    if (!walk.first) continue;
    OperandLog& log = traces_.operands[walk.operand];
    log.add_address(*pair.earlier, *walk.first);
    const auto then = std::ranges::find(later.walks, walk.operand, &Walk::operand);
    if (then != later.walks.end() && then->first && gap >= Retrace::shortest_gap)
      log.add_slope({gap, static_cast<double>(static_cast<std::int64_t>(*then->first - *walk.first))});
  }
  constexpr double least_share_to_retrace = 0.02;
  const bool is_hot = samples_ < 200 || loop->samples > least_share_to_retrace * samples_;
  if (Retrace::suits(gap) && is_hot && work_of(earlier.iteration).flops > 0)
    loop->retraces.offer([&] { return std::make_unique<Retrace>(pair.space, *pair.earlier, *pair.later); });
}

}  // namespace hwlimits::tracing
