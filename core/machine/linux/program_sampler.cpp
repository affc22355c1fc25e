#include "machine/program_sampler.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <ctime>
#include <deque>
#include <numeric>

#include "machine/linux/perf_event.hpp"
#include "machine/topology.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Two clocks in the golden ratio give 1,000 samples a second between them, with gaps of every length up to 1.6 ms.
constexpr std::array<std::uint64_t, 2> periods_in_nanoseconds{1'618'034, 2'618'034};
/// On more CPUs the clocks slow down in proportion, so that one thread can read all the samples.
constexpr std::size_t most_cpus_at_full_rate = 64;
/// It holds the frames of a hot function and of its nearest callers.
constexpr std::uint32_t sampled_stack_bytes = 512;
/// A quarter of a second fits, and three such buffers are within what a user may lock for each CPU.
constexpr std::size_t ring_bytes = 128 * KiB;

constexpr std::size_t flags_number = 99;
// asm/perf_regs.h has the order in which the kernel gives the registers.
#if defined(__x86_64__)
constexpr std::uint64_t sampled_registers = 0xff02ff;
constexpr std::array<std::size_t, 17> register_numbers{0, 3, 1,  2,  6,  7,  5,  4, flags_number,
                                                       8, 9, 10, 11, 12, 13, 14, 15};
#else
constexpr std::uint64_t sampled_registers = 0xffffffff;
constexpr auto register_numbers = [] {
  std::array<std::size_t, 32> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();
#endif

/// Reads a record's fields in the order of perf_event_open(2).
class RecordFields {
 public:
  explicit RecordFields(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    const std::string_view field = rest_.substr(0, count);
    rest_.remove_prefix(field.size());
    return field;
  }
  template <class Field = std::uint64_t>
  Field next() {
    Field field{};
    bytes(sizeof field).copy(reinterpret_cast<char*>(&field), sizeof field);
    return field;
  }
  std::string text() { return std::string(bytes(rest_.find('\0'))); }

 private:
  std::string_view rest_;
};

struct TimedEvent {
  std::uint64_t nanoseconds;
  ProgramEvent event;
};

std::optional<TimedEvent> sample_in(RecordFields fields) {
  ThreadSample sample{.address = fields.next()};
  sample.process = fields.next<int>();
  sample.thread = fields.next<int>();
  const auto nanoseconds = fields.next();
  sample.seconds = 1e-9 * static_cast<double>(nanoseconds);
  sample.cpu = static_cast<int>(fields.next() & 0xffffffff);
  if (fields.next() != PERF_SAMPLE_REGS_ABI_64) return {};
  for (const std::size_t number : register_numbers)
    (number == flags_number ? sample.flags.emplace() : sample.registers.at(number)) = fields.next();
  const std::string_view room = fields.bytes(fields.next());
  sample.stack = room.substr(0, fields.next());
  return TimedEvent{nanoseconds, std::move(sample)};
}

std::optional<TimedEvent> event_in(std::string_view record) {
  RecordFields fields(record);
  const auto header = fields.next<perf_event_header>();
  if (header.type == PERF_RECORD_SAMPLE) return sample_in(fields);
  // Every other record ends with its time and its CPU.
  const auto nanoseconds = RecordFields(record.substr(record.size() - 16)).next();
  const int process = fields.next<int>();
  const int parent_or_thread = fields.next<int>();
  if (header.type == PERF_RECORD_MMAP) {
    CodeMapped code{process, fields.next(), fields.next(), fields.next(), fields.text()};
    if (code.name.starts_with("//")) code.name.clear();
    return TimedEvent{nanoseconds, std::move(code)};
  }
  if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0)
    return TimedEvent{nanoseconds, ProcessBegan{process}};
  if (header.type == PERF_RECORD_FORK && process != parent_or_thread)
    return TimedEvent{nanoseconds, ProcessBegan{process, parent_or_thread}};
  if (header.type == PERF_RECORD_EXIT && fields.next<int>() == process)
    return TimedEvent{nanoseconds, ProcessEnded{process}};
  return {};
}

perf_event_attr sampling_clock(std::uint64_t nanoseconds) {
  perf_event_attr clock{};
  clock.type = PERF_TYPE_SOFTWARE;
  clock.config = PERF_COUNT_SW_TASK_CLOCK;
  clock.sample_period = nanoseconds;
  clock.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                      PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  clock.sample_regs_user = sampled_registers;
  clock.sample_stack_user = sampled_stack_bytes;
  clock.sample_id_all = 1;
  clock.use_clockid = 1;
  clock.clockid = CLOCK_MONOTONIC;
  return clock;
}

/// It counts nothing, and only tells of mappings and processes.
perf_event_attr watcher_of_code() {
  perf_event_attr watcher = sampling_clock(1);
  watcher.config = PERF_COUNT_SW_DUMMY;
  watcher.mmap = watcher.comm = watcher.comm_exec = watcher.task = 1;
  return watcher;
}

}  // namespace

/// One event's records on one CPU. The mapping keeps the event alive, which spares an open file.
class RecordRing {
 public:
  explicit RecordRing(const Descriptor& event)
      : size_(sysconf(_SC_PAGESIZE) + ring_bytes),
        pages_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0)) {
    if (pages_ == MAP_FAILED)
      throw Skip("other profilers hold the memory for samples; a higher kernel.perf_event_mlock_kb allows more");
  }
  RecordRing(const RecordRing&) = delete;
  RecordRing& operator=(const RecordRing&) = delete;
  ~RecordRing() { munmap(pages_, size_); }

  void take(std::vector<TimedEvent>& events) {
    auto& control = *static_cast<perf_event_mmap_page*>(pages_);
    const std::string_view ring(static_cast<const char*>(pages_) + size_ - ring_bytes, ring_bytes);
    const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
    std::string record;
    for (std::uint64_t tail = control.data_tail; tail < head; tail += record.size()) {
      const std::string_view rest = ring.substr(tail % ring_bytes);
      const std::size_t size = RecordFields(rest).next<perf_event_header>().size;
      record = rest.substr(0, size);
      record += ring.substr(0, size - record.size());
      if (auto event = event_in(record)) events.push_back(std::move(*event));
    }
    std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  }

 private:
  std::size_t size_;
  void* pages_;
};

struct ProgramSampler::State {
  /// Each CPU's first clock, which the second follows.
  std::vector<Descriptor> leaders;
  std::deque<RecordRing> rings;
};

ProgramSampler::ProgramSampler(int process) : state_(std::make_unique<State>()) {
  // An event that descendants inherit has a buffer only if it belongs to one CPU.
  const auto cpus = parse_cpu_list(read_setting("/sys/devices/system/cpu/online"));
  if (cpus.empty()) throw Skip("/sys/devices/system/cpu/online lists no CPU");
  const std::uint64_t slowing = (cpus.size() + most_cpus_at_full_rate - 1) / most_cpus_at_full_rate;
  for (const int cpu : cpus) {
    const auto [first, second] = periods_in_nanoseconds;
    const Descriptor& leader =
        state_->leaders.emplace_back(open_for_descendants(sampling_clock(slowing * first), process, cpu));
    state_->rings.emplace_back(leader);
    state_->rings.emplace_back(open_for_descendants(sampling_clock(slowing * second), process, cpu, leader.get()));
    state_->rings.emplace_back(open_for_descendants(watcher_of_code(), process, cpu));
  }
}

void ProgramSampler::rest(bool rests) {
  for (const Descriptor& leader : state_->leaders)
    ioctl(leader.get(), rests ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

ProgramSampler::~ProgramSampler() = default;

std::vector<ProgramEvent> ProgramSampler::take() {
  std::vector<TimedEvent> timed;
  for (auto& ring : state_->rings) ring.take(timed);
  std::vector<TimedEvent*> order;
  for (auto& one : timed) order.push_back(&one);
  std::ranges::stable_sort(order, {}, &TimedEvent::nanoseconds);
  std::vector<ProgramEvent> events;
  events.reserve(order.size());
  for (TimedEvent* one : order) events.push_back(std::move(one->event));
  return events;
}

bool read_memory_of(int process, std::uint64_t address, std::span<char> into) {
  const iovec here{into.data(), into.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address.
  const iovec there{reinterpret_cast<void*>(address), into.size()};
  return process_vm_readv(process, &here, 1, &there, 1, 0) == std::ssize(into);
}

std::string file_seen_by(int process, const std::string& path) {
  const std::string inside = fmt::format("/proc/{}/root{}", process, path);
  return access(inside.c_str(), R_OK) == 0 ? inside : path;
}

std::string environment_of(int process, const std::string& name) {
  for (const auto& entry : split(read_up_to(fmt::format("/proc/{}/environ", process), MiB).value_or(""), '\0')) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "";
}

}  // namespace hwlimits
