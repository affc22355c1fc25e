#include "machine/windows/job_tree.hpp"

#include <psapi.h>

#include "machine/clock.hpp"
#include "machine/windows/process_list.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

JobTree::JobTree() : job_(own_handle(CreateJobObjectW(nullptr, nullptr))), read_at_(now_seconds()) {
  // Otherwise a program that starts a process outside its job, as updaters do, would fail.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  if (!job_ || !SetInformationJobObject(handle_of(job_), JobObjectExtendedLimitInformation, &limits, sizeof limits))
    throw Error("cannot make a job object: {}", last_error_text());
}

void JobTree::add(HANDLE process) {
  if (!AssignProcessToJobObject(handle_of(job_), process))
    throw Error("cannot watch the program: {}", last_error_text());
  find_members();
}

void JobTree::find_members() {
  constexpr std::size_t most_processes = 4096;
  std::vector<ULONG_PTR> buffer(most_processes);
  auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(buffer.data());
  QueryInformationJobObject(handle_of(job_), JobObjectBasicProcessIdList, list, sizeof(ULONG_PTR) * buffer.size(),
                            nullptr);
  for (std::size_t place = 1; place <= list->NumberOfProcessIdsInList; ++place) {
    const auto id = static_cast<int>(buffer[place]);
    if (members_.contains(id)) continue;
    if (Descriptor handle =
            own_handle(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE, FALSE, id)))
      members_.try_emplace(id, Member{std::move(handle)});
  }
}

void JobTree::read_thread_times() {
  for (auto& [id, thread] : threads_) {
    std::array<FILETIME, 4> times{};
    auto& [created, ended, kernel, user] = times;
    GetThreadTimes(handle_of(thread.handle), &created, &ended, &kernel, &user);
    thread.use.user_seconds = std::max(thread.use.user_seconds, seconds_of(user));
    thread.use.system_seconds = std::max(thread.use.system_seconds, seconds_of(kernel));
    thread.use.running_seconds = thread.use.user_seconds + thread.use.system_seconds;
  }
}

// Windows does not add up a thread's time in the queue, so its state now stands for the time since the last
// reading.
void JobTree::read_threads() {
  const double now = now_seconds();
  const double seconds = now - std::exchange(read_at_, now);
  std::map<int, bool> is_ready;
  for (const ListedProcess& process : list_processes()) {
    if (!members_.contains(process.id)) continue;
    members_.at(process.id).use.raise_to({.major_faults = process.hard_faults});
    for (const ListedThread& thread : process.threads) {
      const int id = thread.use.id;
      is_ready[id] = thread.is_ready;
      if (!threads_.contains(id))
        threads_.try_emplace(id,
                             KnownThread{own_handle(OpenThread(THREAD_QUERY_INFORMATION, FALSE, id)), thread.use});
    }
  }
  read_thread_times();
  const auto earlier = std::exchange(use_.threads, {});
  for (auto& [id, thread] : threads_) {
    const double ran = thread.use.running_seconds - (earlier.contains(id) ? earlier.at(id).running_seconds : 0);
    if (is_ready.contains(id) && is_ready.at(id)) thread.use.queued_seconds += std::max(0.0, seconds - ran);
    use_.threads[id] = thread.use;
    if (!is_ready.contains(id)) ended_ += {thread.use.user_seconds, thread.use.system_seconds};
  }
  std::erase_if(threads_, [&](const auto& thread) { return !is_ready.contains(thread.first); });
}

ProcessUse JobTree::read_members() {
  ProcessUse living;
  resident_bytes_ = 0;
  for (auto member = members_.begin(); member != members_.end();) {
    HANDLE process = handle_of(member->second.handle);
    const bool has_ended = WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
    PROCESS_MEMORY_COUNTERS memory{};
    K32GetProcessMemoryInfo(process, &memory, sizeof memory);
    IO_COUNTERS passed{};
    GetProcessIoCounters(process, &passed);
    ProcessUse& use = member->second.use;
    use.raise_to({0, 0, memory.PageFaultCount - use.major_faults, 0, static_cast<double>(passed.ReadTransferCount),
                  static_cast<double>(passed.WriteTransferCount)});
    peak_resident_bytes_ = std::max(peak_resident_bytes_, static_cast<double>(memory.PeakWorkingSetSize));
    resident_bytes_ += has_ended ? 0 : static_cast<double>(memory.WorkingSetSize);
    (has_ended ? ended_ : living) += use;
    member = has_ended ? members_.erase(member) : std::next(member);
  }
  for (const auto& [id, thread] : threads_) living += {thread.use.user_seconds, thread.use.system_seconds};
  return living += ended_;
}

const TreeUse& JobTree::read() {
  find_members();
  read_threads();
  ProcessUse passed = read_members();
  // The job also has the time and the faults of threads and processes that came and went between two readings.
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job{};
  QueryInformationJobObject(handle_of(job_), JobObjectBasicAccountingInformation, &job, sizeof job, nullptr);
  passed.raise_to({seconds_of_ticks(job.TotalUserTime.QuadPart), seconds_of_ticks(job.TotalKernelTime.QuadPart),
                   job.TotalPageFaultCount - passed.major_faults});

  // Windows counts what the cache served too. So the program is given no more than the disks read meanwhile.
  ProcessUse total = passed;
  const auto disks = disks_.read();
  const double from_disks = disks && disks_before_ ? disks->reads.bytes - disks_before_->reads.bytes : 0;
  constexpr double most_bytes_a_fault = 32 * KiB;
  const double asked_for = passed.read_bytes - passed_before_.read_bytes +
                           most_bytes_a_fault * (passed.major_faults - passed_before_.major_faults);
  total.read_bytes = use_.total.read_bytes + std::min(from_disks, asked_for);
  disks_before_ = disks;
  passed_before_ = passed;
  use_.total.raise_to(total);
  return use_;
}

std::optional<bool> JobTree::has_gpu_open() const {
  bool saw_libraries = false;
  for (const auto& [id, member] : members_) {
    for (const LoadedLibrary& library : libraries_of(handle_of(member.handle))) {
      // NVIDIA's drivers for CUDA, OpenCL, OpenGL and Vulkan, and for Direct3D.
      const std::string name = lower_case(Path(library.path).filename().string());
      for (const char* stem : {"nvcuda", "nvopencl", "nvoglv", "nvwgf2um", "nvd3dum"}) {
        if (name.starts_with(stem)) return true;
      }
      saw_libraries = true;
    }
  }
  return saw_libraries ? std::optional(false) : std::nullopt;
}

}  // namespace hwlimits
