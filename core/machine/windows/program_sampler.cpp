// Windows has no sampling without an administrator. So a thread of ours briefly suspends those of the program.
#include "machine/program_sampler.hpp"

#include <atomic>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "machine/clock.hpp"
#include "machine/windows/process_list.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

struct SampledProcess {
  Descriptor handle;
  std::set<std::uint64_t> libraries{};
  /// The start and the end of each library through which a thread enters the kernel.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> gates{};
};

struct SampledThread {
  int process = 0;
  Descriptor handle;
  double cpu_seconds = 0;
};

namespace {

constexpr std::size_t sampled_stack_bytes = 512;
/// The list of all processes takes milliseconds to make.
constexpr double seconds_between_lists = 0.25;
/// Of more busy threads, so many take turns.
constexpr std::size_t most_threads_a_tick = 4;

bool read_through(HANDLE process, std::uint64_t address, std::span<char> into) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address.
  return ReadProcessMemory(process, reinterpret_cast<void*>(address), into.data(), into.size(), nullptr) != 0;
}

/// A thread that waits or works in the kernel shows at the return of its call's stub.
bool is_in_kernel(const SampledProcess& process, std::uint64_t address) {
  std::array<char, 1> code{};
  return std::ranges::any_of(process.gates,
                             [&](const auto& gate) { return address >= gate.first && address < gate.second; }) &&
         read_through(handle_of(process.handle), address, code) && code[0] == '\xc3';
}

/// Windows does not tell its CPU, so each thread counts as having its own.
std::optional<ThreadSample> sample_of(const SampledProcess& process, int id, const SampledThread& thread) {
  ThreadSample sample{
      .process = thread.process, .thread = id, .cpu = id, .stack = std::string(sampled_stack_bytes, '\0')};
  CONTEXT state{};
  state.ContextFlags = CONTEXT_CONTROL;
  state.ContextFlags |= CONTEXT_INTEGER;
  if (SuspendThread(handle_of(thread.handle)) == static_cast<DWORD>(-1)) return {};
  const bool is_read = GetThreadContext(handle_of(thread.handle), &state) != 0;
  sample.seconds = now_seconds();
  if (!is_read || !read_through(handle_of(process.handle), state.Rsp, sample.stack)) sample.stack.clear();
  ResumeThread(handle_of(thread.handle));
  constexpr WORD code_segment_of_64_bits = 0x33;
  if (!is_read || state.SegCs != code_segment_of_64_bits || is_in_kernel(process, state.Rip)) return {};
  sample.address = state.Rip;
  sample.flags = state.EFlags;
  sample.registers = {state.Rax, state.Rcx, state.Rdx, state.Rbx, state.Rsp, state.Rbp, state.Rsi, state.Rdi,
                      state.R8,  state.R9,  state.R10, state.R11, state.R12, state.R13, state.R14, state.R15};
  return sample;
}

}  // namespace

struct ProgramSampler::State {
  std::mutex mutex;
  std::vector<ProgramEvent> events;
  std::atomic<bool> rests = false;
  /// Only the sampling thread uses these three.
  std::map<int, SampledProcess> processes;
  std::map<int, SampledThread> threads;
  std::vector<int> busy_threads;
  Descriptor timer;
  std::jthread sampling;

  void tell(ProgramEvent event) {
    const std::scoped_lock lock(mutex);
    events.push_back(std::move(event));
  }

  void add_process(int id) {
    if (Descriptor handle = own_handle(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, id)))
      processes.try_emplace(id, SampledProcess{std::move(handle)});
  }

  void find_libraries(int id, SampledProcess& process) {
    for (const auto& [start, size, path] : libraries_of(handle_of(process.handle))) {
      if (!process.libraries.insert(start).second) continue;
      tell(CodeMapped{id, start, size, 0, path, true});
      if (const std::string name = lower_case(Path(path).filename().string());
          name == "ntdll.dll" || name == "win32u.dll")
        process.gates.emplace_back(start, start + size);
    }
  }

  void find_threads() {
    auto earlier = std::exchange(threads, {});
    busy_threads.clear();
    for (const ListedProcess& listed : list_processes()) {
      if (!processes.contains(listed.id) && processes.contains(listed.parent)) add_process(listed.id);
      if (!processes.contains(listed.id)) continue;
      const std::size_t busy_before = busy_threads.size();
      for (const auto& [use, is_ready] : listed.threads) {
        if (auto known = earlier.extract(use.id)) threads.insert(std::move(known));
        SampledThread& thread = threads[use.id];
        thread.process = listed.id;
        if (std::exchange(thread.cpu_seconds, use.running_seconds) == use.running_seconds) continue;
        if (!thread.handle)
          thread.handle = own_handle(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, use.id));
        if (thread.handle) busy_threads.push_back(use.id);
      }
      if (busy_threads.size() > busy_before) find_libraries(listed.id, processes.at(listed.id));
    }
  }

  void sample_until(const std::stop_token& stop) {
    // It must not lose its CPU while it holds a thread of the program.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    std::minstd_rand chance(GetCurrentProcessId());
    const double started = now_seconds();
    for (double next_list = 0; !stop.stop_requested();) {
      if (const double now = now_seconds(); now > next_list) {
        find_threads();
        std::ranges::shuffle(busy_threads, chance);
        next_list = now + std::clamp((now - started) / 4, 0.03, seconds_between_lists);
      }
      for (std::size_t place = 0; !rests && place < std::min(busy_threads.size(), most_threads_a_tick); ++place) {
        const SampledThread& thread = threads.at(busy_threads[place]);
        if (auto sample = sample_of(processes.at(thread.process), busy_threads[place], thread))
          tell(std::move(*sample));
      }
      // That is 1 to 5 ms, in Windows's units.
      const LARGE_INTEGER pause{.QuadPart = -std::uniform_int_distribution(10'000, 50'000)(chance)};
      SetWaitableTimer(handle_of(timer), &pause, 0, nullptr, nullptr, FALSE);
      WaitForSingleObject(handle_of(timer), 1000);
    }
  }
};

ProgramSampler::ProgramSampler(int process) : state_(std::make_unique<State>()) {
  // MinGW lacks the name CREATE_WAITABLE_TIMER_HIGH_RESOLUTION.
  constexpr DWORD high_resolution = 2;
  state_->timer = own_handle(CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  if (!state_->timer) throw Skip("it takes Windows 10 version 1803 or later");
  state_->add_process(process);
  if (state_->processes.empty()) throw Skip("Windows does not let it be read: {}", last_error_text());
  state_->sampling = std::jthread([this](const std::stop_token& stop) { state_->sample_until(stop); });
}

ProgramSampler::~ProgramSampler() {
  state_->sampling.request_stop();
  state_->sampling.join();
}

std::vector<ProgramEvent> ProgramSampler::take() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->events, {});
}

void ProgramSampler::rest(bool rests) { state_->rests = rests; }

bool read_memory_of(int process, std::uint64_t address, std::span<char> into) {
  const Descriptor handle = own_handle(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, process));
  if (!handle) return false;
  // A touch of a stack's guard page would keep that stack from growing.
  MEMORY_BASIC_INFORMATION region{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address.
  VirtualQueryEx(handle_of(handle), reinterpret_cast<void*>(address), &region, sizeof region);
  return region.State == MEM_COMMIT && (region.Protect & PAGE_GUARD) == 0 &&
         read_through(handle_of(handle), address, into);
}

std::string file_seen_by(int /*process*/, const std::string& path) { return path; }
std::string environment_of(int /*process*/, const std::string& /*name*/) { return ""; }

}  // namespace hwlimits
