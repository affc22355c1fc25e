#include "machine/linux/proc_tree.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>

#include "machine/clock.hpp"
#include "machine/files.hpp"
#include "machine/linux/proc_numbers.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The line of /proc/ID/stat. Fields have the numbers that proc(5) gives them.
class TaskStat {
 public:
  explicit TaskStat(const std::string& folder) {
    const std::string line = read_setting(folder + "/stat");
    // The name may hold spaces and brackets itself.
    const auto open = line.find('(');
    const auto close = line.rfind(')');
    if (close == std::string::npos || close + 4 > line.size()) return;
    name = line.substr(open + 1, close - open - 1);
    state = line[close + 2];
    fields_ = proc_numbers(std::string_view(line).substr(close + 4));
  }

  explicit operator bool() const { return fields_.size() > ignored_signals - first; }
  double operator[](std::size_t field) const { return static_cast<double>(fields_[field - first]); }
  double seconds(std::size_t field) const { return (*this)[field] / static_cast<double>(sysconf(_SC_CLK_TCK)); }
  bool ignores(int signal) const { return (fields_[ignored_signals - first] >> (signal - 1) & 1) != 0; }

  /// Each of the first four is followed by that of the reaped children, one or two fields on.
  enum Field : std::size_t {
    minor_faults = 10,
    major_faults = 12,
    user_time = 14,
    system_time = 15,
    started = 22,
    resident_pages = 24,
    ignored_signals = 33
  };

  std::string name;
  char state = 0;

 private:
  static constexpr std::size_t first = 4;
  std::vector<std::int64_t> fields_;
};

/// The entries that are numbers. A folder that vanishes meanwhile is no error.
std::vector<int> numbered_entries(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  std::vector<int> numbers;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (const auto number = leading_integer(entry->d_name)) numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

/// Orphans go to the first thread, which also starts the program.
std::string own_thread_folder() { return fmt::format("/proc/self/task/{}", getpid()); }

double count_after(const std::string& text, std::string_view key) {
  const auto place = text.find(key);
  if (place == std::string::npos) return 0;
  return static_cast<double>(leading_integer(trim(text.substr(place + key.size(), 32))).value_or(0));
}

}  // namespace

ProcTree::ProcTree() {
  for (const auto child : proc_numbers(read_setting(own_thread_folder() + "/children")))
    strangers_.insert(static_cast<int>(child));
}

void ProcTree::add_ended(int process, const ProcessUse& use) {
  if (strangers_.erase(process) == 0) ended_ += use;
}

bool ProcTree::has(int process) const {
  return std::ranges::any_of(processes_, [&](const Process& one) { return one.id == process; });
}

const TreeUse& ProcTree::read() {
  const auto earlier = std::exchange(use_.threads, {});
  add_children(own_thread_folder(), false);
  ProcessUse total;
  for (std::size_t place = 0; place < processes_.size(); ++place) {
    Process& process = processes_[place];
    if (read_process(process)) {
      total += process.use;
      read_threads(place, earlier);
    } else {
      if (process.is_disowned) ended_ += process.use;
      process.id = 0;
    }
  }
  std::erase_if(processes_, [](const Process& process) { return process.id == 0; });
  total += ended_;
  // A child that was reaped just after its parent was read is missing until the next reading.
  use_.total.raise_to(total);
  return use_;
}

double ProcTree::resident_bytes() {
  double sum = 0;
  double largest = 0;
  for (const auto& process : processes_) {
    sum += process.resident_bytes;
    largest = std::max(largest, process.resident_bytes);
  }
  if (sum < 1.1 * largest || sum == 0) return sum;
  // The kernel walks every page for the answer. So it is asked when the sum has grown, and else for 0.1% of the
  // time.
  if (const double started = now_seconds(); sum > 1.1 * sum_looked_at_ || started > next_look_) {
    counted_twice_ = 0;
    for (const auto& process : processes_) {
      const std::string sizes = read_setting(fmt::format("/proc/{}/smaps_rollup", process.id));
      counted_twice_ += 1024 * (count_after(sizes, "\nRss:") - count_after(sizes, "\nPss:"));
    }
    sum_looked_at_ = sum;
    next_look_ = started + 1000 * (now_seconds() - started);
  }
  return std::max(largest, sum - counted_twice_);
}

bool ProcTree::read_process(Process& process) {
  const std::string folder = fmt::format("/proc/{}", process.id);
  const TaskStat stat(folder);
  if (!stat || (process.started != 0 && process.started != stat[TaskStat::started])) return false;
  const std::string io = read_setting(folder + "/io");
  process.started = stat[TaskStat::started];
  process.disowns_children = stat.ignores(SIGCHLD);
  process.use = {.user_seconds = stat.seconds(TaskStat::user_time) + stat.seconds(TaskStat::user_time + 2),
                 .system_seconds = stat.seconds(TaskStat::system_time) + stat.seconds(TaskStat::system_time + 2),
                 .minor_faults = stat[TaskStat::minor_faults] + stat[TaskStat::minor_faults + 1],
                 .major_faults = stat[TaskStat::major_faults] + stat[TaskStat::major_faults + 1],
                 .read_bytes = count_after(io, "\nread_bytes: "),
                 .written_bytes = count_after(io, "\nwrite_bytes: ")};
  process.resident_bytes = stat[TaskStat::resident_pages] * static_cast<double>(sysconf(_SC_PAGESIZE));
  return true;
}

void ProcTree::read_threads(std::size_t place, const std::map<int, ThreadUse>& earlier) {
  // A copy, since the list grows below.
  const Process process = processes_[place];
  for (const int id : numbered_entries(fmt::format("/proc/{}/task", process.id))) {
    const std::string folder = fmt::format("/proc/{}/task/{}", process.id, id);
    const auto nanoseconds = proc_numbers(read_setting(folder + "/schedstat"));
    const bool is_timed = nanoseconds.size() >= 2 && nanoseconds[0] > 0;
    const double running = is_timed ? 1e-9 * static_cast<double>(nanoseconds[0]) : 0;
    // Most threads of a large program sleep, and have nothing new to tell.
    const auto before = earlier.find(id);
    if (is_timed && before != earlier.end() && before->second.running_seconds == running) {
      use_.threads.insert(*before);
      continue;
    }
    const TaskStat stat(folder);
    if (!stat) continue;
    const double user = stat.seconds(TaskStat::user_time);
    const double system = stat.seconds(TaskStat::system_time);
    use_.threads[id] = {.process = process.id,
                        .id = id,
                        .name = stat.name,
                        .user_seconds = user,
                        .system_seconds = system,
                        .running_seconds = is_timed ? running : user + system,
                        .queued_seconds = is_timed ? 1e-9 * static_cast<double>(nanoseconds[1]) : 0,
                        .blocked = stat.state == 'D',
                        .stopped = stat.state == 'T' || stat.state == 't',
                        .turns = nanoseconds.size() > 2 ? static_cast<double>(nanoseconds[2]) : 0};
    add_children(folder, process.disowns_children);
  }
}

void ProcTree::add_children(const std::string& thread_folder, bool are_disowned) {
  for (const auto number : proc_numbers(read_setting(thread_folder + "/children"))) {
    const int child = static_cast<int>(number);
    if (strangers_.contains(child)) continue;
    auto known = std::ranges::find(processes_, child, &Process::id);
    if (known == processes_.end()) known = processes_.insert(known, {.id = child});
    known->is_disowned = are_disowned;
  }
}

std::optional<bool> ProcTree::has_gpu_open() const {
  // NVIDIA's driver, AMD's for compute, any for graphics, and WSL's.
  constexpr std::array devices{"/dev/nvidiactl", "/dev/kfd", "/dev/dri", "/dev/dxg"};
  std::error_code error;
  const auto exists = [&](const char* device) { return std::filesystem::exists(system_path(device), error); };
  if (std::ranges::none_of(devices, exists)) return {};
  bool saw_files = false;
  for (const auto& process : processes_) {
    for (const int number : numbered_entries(fmt::format("/proc/{}/fd", process.id))) {
      const std::string file =
          std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", process.id, number), error);
      const auto is_file = [&](const char* device) { return file.starts_with(system_path(device).string()); };
      if (std::ranges::any_of(devices, is_file)) return true;
      saw_files = saw_files || !error;
    }
  }
  return saw_files ? std::optional(false) : std::nullopt;
}

}  // namespace hwlimits
