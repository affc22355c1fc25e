// A test-only back end with a virtual clock. It really runs the kernels, and charges time for the bytes and FLOP
// that they were counted to do, so a benchmark that counts right must report exactly the rates below.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <set>

#include "machine/files.hpp"
#include "machine/process.hpp"
#include "rigs/fake_device/emulator.hpp"
#include "rigs/fake_device/settings.hpp"
#include "rigs/fake_device/witness.hpp"
#include "rigs/gpu_libraries/driver.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits::fake {
namespace {

constexpr double l1_rate = 16e9;
constexpr double l2_rate = 5e9;
constexpr double shared_rate = 20e9;
constexpr double fp32_rate = 10e9;
constexpr double fp64_rate = 4e9;
constexpr double pinned_rate = 1e9;
constexpr double pageable_rate = 0.4e9;
constexpr double peer_rate = 1.5e9;
constexpr double mapped_rate = 0.8e9;
constexpr double managed_to_card_rate = 0.5e9;
constexpr double managed_to_host_rate = 0.25e9;
/// Of the whole card, and of one address.
constexpr double atomic_rate = 64e6;
constexpr double contended_atomic_rate = 2e6;
constexpr double callback_latency = 7e-6;
constexpr double compile_seconds = 30e-3;
constexpr double copy_latency = 5e-6;
constexpr double enqueue_cost = 2e-6;
constexpr double kernel_latency = 3e-6;
constexpr double graph_kernel_latency = 1e-6;

double host_clock = 0;
std::set<const void*> pinned_addresses;
/// When each PCIe switch's link to the host is next free, by the switch's name and the direction.
std::map<std::pair<std::string, bool>, double> uplinks;

/// When each engine is next free.
struct Card {
  Settings settings;
  int index = 0;
  double to_device = 0;
  double to_host = 0;
  std::array<double, 4> kernel_slots{};
  std::set<int> peers{};
  Bytes chain_size = 0;
};

struct FakeBuffer : Buffer {
  ~FakeBuffer() override { forget_allocation(address); }
  mutable std::vector<std::byte> bytes;
  const Card* card = nullptr;
  std::optional<Sharing> sharing;
  /// Where a managed buffer's pages are.
  mutable bool is_on_card = false;
};

struct FakePinned : PinnedBuffer {
  ~FakePinned() override { pinned_addresses.erase(data); }
  std::vector<std::byte> bytes;
};

struct FakeKernel : Kernel {
  std::string name;
};

struct Launch {
  std::string kernel;
  Shape shape;
  std::vector<std::uint64_t> arguments;
};

struct FakeGraph : Graph {
  std::vector<Launch> launches;
};

const FakeBuffer& own(const Buffer& buffer) { return static_cast<const FakeBuffer&>(buffer); }

/// How many times longer a kernel takes for where its buffer lies. It draws a managed one to the card.
double slowdown_by(const FakeBuffer& buffer) {
  if (buffer.sharing == Sharing::mapped) return memory_rate / mapped_rate;
  const bool migrates = buffer.sharing == Sharing::managed && !std::exchange(buffer.is_on_card, true);
  return migrates ? memory_rate / managed_to_card_rate : 1;
}

class FakeStream : public Stream {
 public:
  explicit FakeStream(Card& card) : card_(card), holds_work_(card.settings.has("holds_work")) {}

  void to_device(const Buffer& to, const void* from, Bytes size) override {
    set_link_speed("16.0 GT/s PCIe");
    transfer(own(to).bytes.data(), from, size, pinned_addresses.contains(from), card_.to_device);
  }
  void to_host(void* to, const Buffer& from, Bytes size) override {
    double& engine = card_.settings.number("copy_engines", 2) == 1 ? card_.to_device : card_.to_host;
    transfer(to, own(from).bytes.data(), size, pinned_addresses.contains(to), engine);
  }
  void copy(const Buffer& to, const Buffer& from, Bytes size) override {
    const bool peer = own(to).card != own(from).card;
    std::memcpy(own(to).bytes.data(), own(from).bytes.data(),
                size - (peer && card_.settings.has_fault("short_peer_copy") ? 4 : 0));
    // On one card the driver's copy is the slower, so that the kernels' own count is what gets tested.
    const bool is_direct = !card_.peers.empty() || card_.settings.has("always_direct");
    const double between_cards = is_direct ? peer_rate : pinned_rate / 2;
    const double rate = peer ? between_cards : memory_rate / 4;
    occupy(card_.to_device, static_cast<double>(size) / rate);
  }

  void launch(const Kernel& kernel, Shape shape, Arguments arguments) override {
    Launch launch{static_cast<const FakeKernel&>(kernel).name, shape, {}};
    double slowdown = 1;
    for (const auto& argument : arguments) {
      if (argument.buffer != nullptr) slowdown *= slowdown_by(own(*argument.buffer));
      launch.arguments.push_back(argument.buffer != nullptr
                                     ? reinterpret_cast<std::uintptr_t>(own(*argument.buffer).bytes.data())
                                     : argument.bits);
    }
    if (recording_ != nullptr) return recording_->launches.push_back(launch);
    const double seconds = kernel_latency + slowdown * execute(launch);
    submit([this, seconds] {
      occupy(*std::min_element(card_.kernel_slots.begin(), card_.kernel_slots.end()), seconds);
    });
  }

  void call_back(const std::function<void()>& function) override {
    submit([this, &function] {
      host_clock = std::max(host_clock, ready_) + callback_latency;
      function();
    });
  }

  void flush() override {
    for (const auto& work : std::exchange(held_, {})) work();
  }
  void wait() override {
    flush();
    set_link_speed("2.5 GT/s PCIe");
    host_clock = std::max(host_clock, ready_);
  }
  bool finished() override {
    if (native_.hangs) {
      host_clock += 1;
      return false;
    }
    wait();
    return true;
  }
  void* native() override {
    current_card() = card_.index;
    return &native_;
  }
  void start_timer() override {
    submit([this] { started_ = std::max(host_clock, ready_); });
  }
  void stop_timer() override {
    submit([this] { stopped_ = ready_; });
  }
  double timer_seconds() override {
    wait();
    return stopped_ - started_;
  }

  std::unique_ptr<Graph> record(const std::function<void()>& enqueue) override {
    auto graph = std::make_unique<FakeGraph>();
    recording_ = graph.get();
    enqueue();
    recording_ = nullptr;
    return graph;
  }
  void replay(const Graph& graph) override {
    double seconds = 0;
    for (const auto& launch : static_cast<const FakeGraph&>(graph).launches)
      seconds += graph_kernel_latency + execute(launch);
    occupy(card_.kernel_slots[0], seconds);
  }

 private:
  /// With "holds_work", nothing starts before a flush or a wait.
  void submit(const std::function<void()>& work) {
    held_.push_back(work);
    if (!holds_work_) flush();
  }

  void occupy(double& engine, double seconds) {
    host_clock += enqueue_cost;
    engine = ready_ = std::max({host_clock, ready_, engine}) + seconds;
  }

  void transfer(void* to, const void* from, Bytes size, bool pinned, double& engine) {
    std::memcpy(to, from, size);
    if (pinned && size >= 4 * KiB && &engine == &card_.to_host && card_.settings.has_fault("corrupt_copy")) {
      static_cast<std::byte*>(to)[size / 3] ^= std::byte{4};
    }
    if (!pinned) write_journal(card_.settings, fmt::format("copy {} {}", card_.index, size));
    const double seconds = copy_latency + static_cast<double>(size) / (pinned ? pinned_rate : pageable_rate);
    submit([this, &engine, seconds] { occupy(shared_uplink(engine), seconds); });
  }

  /// Cards that "switches" puts behind one switch have one link to the host between them.
  double& shared_uplink(double& own_engine) const {
    const auto switches = card_.settings.list("switches");
    return switches.empty() ? own_engine : uplinks[{switches.at(card_.index), &own_engine == &card_.to_host}];
  }

  /// Like a real card's, the link is fast only while data flows.
  void set_link_speed(const std::string& speed) {
    if (std::exchange(link_speed_, speed) == speed) return;
    for (const auto& file : split(card_.settings.text("retraining_links"), ',')) std::ofstream(file) << speed;
  }

  void spoil(Launch& launch) const {
    const Settings& settings = card_.settings;
    if (settings.text("kernel").empty() || !launch.kernel.starts_with(settings.text("kernel"))) return;
    if (settings.has_fault("device_error")) throw Error("the device was lost");
    if (settings.has_fault("skip_block")) --launch.shape.blocks;
    if (settings.has_fault("halve_argument")) launch.arguments.at(settings.number("argument", 0)) /= 2;
  }

  double divergence_seconds(const Launch& launch) const {
    const auto* flags = std::bit_cast<const std::uint32_t*>(launch.arguments[0]);
    const int width = card_.settings.number("timed_warp", card_.settings.number("warp", 32));
    const bool diverges = std::count(flags, flags + width, flags[0]) < width;
    return static_cast<double>(launch.arguments[1]) * 20e-6 * (diverges ? 2 : 1);
  }

  double execute(Launch launch) {
    spoil(launch);
    const Settings& settings = card_.settings;
    if (is_matrix_kernel(launch.kernel)) {
      return run_matrix_kernel(launch.kernel, settings.text("architecture"), launch.shape.blocks,
                               launch.shape.threads, launch.arguments);
    }
    const Work work = run_kernel(launch.kernel, launch.shape, launch.arguments, settings.number("warp", 32),
                                 settings.has("merged_reads"));
    if (launch.kernel == "cells_fill" && settings.has("stuck_bit")) {
      const std::uint32_t bit = 1U << settings.number("stuck_bit", 0);
      std::uint32_t& word = std::bit_cast<std::uint32_t*>(launch.arguments[0])[5];
      word = settings.number("stuck_at", 0) == 0 ? word & ~bit : word | bit;
    }
    const double seconds = seconds_for(launch, work);
    if (work.stamps != nullptr && settings.has("clock")) {
      // As on real cards, the nanoseconds are the coarser counter.
      const double microseconds = std::ceil(seconds * 1e6);
      work.stamps[0] = static_cast<std::uint64_t>(seconds * settings.real("clock", 0));
      work.stamps[1] = static_cast<std::uint64_t>(microseconds * 1000);
    }
    return seconds;
  }

  double seconds_for(const Launch& launch, const Work& work) {
    if (launch.kernel == "chase_link") card_.chain_size = launch.arguments[2] * 128;
    if (launch.kernel == "spin_steps") return static_cast<double>(launch.arguments[0]) * 1e-6;
    if (launch.kernel == "diverge_arms") return divergence_seconds(launch);
    if (launch.kernel.starts_with("array_")) return 1e-3;
    double hop = card_.chain_size <= MiB ? 100e-9 : 400e-9;
    if (card_.chain_size <= 32 * KiB) hop = 20e-9;
    const auto over = [](std::uint64_t amount, double rate) { return static_cast<double>(amount) / rate; };
    if (launch.kernel == "atomics_add") {
      const auto counters = static_cast<double>(launch.arguments[1] + 1);
      return over(work.atomics, std::min(atomic_rate, counters * contended_atomic_rate));
    }
    const double merging = work.shares_lines ? card_.settings.real("merged_reads", 1) : 1;
    double issued = card_.settings.has("dual_issue") && launch.kernel.ends_with("accumulating") ? 2 : 1;
    issued *= std::min(1.0, over(launch.shape.total(), card_.settings.real("lanes", 1)));
    const double hinted = launch.kernel.ends_with("_once") ? card_.settings.real("non_temporal_gain", 1) : 1;
    return std::max({over(work.memory_bytes, memory_rate * hinted), over(work.l1_bytes, l1_rate),
                     over(work.l2_bytes, l2_rate * merging), over(work.shared_bytes, shared_rate),
                     over(work.fp32_flop, card_.settings.real("fp32_rate", fp32_rate) * issued),
                     over(work.fp64_flop, fp64_rate), over(work.hops, 1 / hop)});
  }

  Card& card_;
  bool holds_work_;
  std::vector<std::function<void()>> held_;
  NativeStream native_{card_.index, [this](double seconds) { occupy(card_.kernel_slots[0], seconds); }};
  double ready_ = 0;
  double started_ = 0;
  double stopped_ = 0;
  std::string link_speed_;
  FakeGraph* recording_ = nullptr;
};

class FakeDevice : public Device {
 public:
  FakeDevice(const Settings& settings, int index) : card_{settings, index} {
    if (settings.number("hanging_card", -1) == index) sleep_for(600);
    meet_other_cards(settings, index);
  }

  Bytes free_memory() override { return static_cast<Bytes>(card_.settings.number("free_mib", 32)) * MiB; }

  std::unique_ptr<Buffer> allocate(Bytes size) override {
    if (size >= MiB && card_.settings.has_fault("failed_allocation")) throw Error("out of device memory");
    auto buffer = std::make_unique<FakeBuffer>();
    buffer->bytes.assign(size, std::byte{0xAB});
    buffer->size = size;
    buffer->card = &card_;
    buffer->address = buffer->bytes.data();
    note_allocation({buffer->bytes.data(), size, card_.index});
    return buffer;
  }

  std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes size) override {
    auto buffer = std::make_unique<FakePinned>();
    buffer->bytes.resize(size);
    buffer->data = buffer->bytes.data();
    buffer->size = size;
    pinned_addresses.insert(buffer->data);
    write_journal(card_.settings, fmt::format("pinned {} {}", card_.index, thread_placement()));
    return buffer;
  }

  std::unique_ptr<Buffer> allocate_shared(Bytes size, Sharing sharing) override {
    if (sharing == Sharing::managed && size > free_memory() / 8) throw Error("managed memory overfilled the card");
    auto buffer = allocate(size);
    static_cast<FakeBuffer&>(*buffer).sharing = sharing;
    return buffer;
  }
  void write_shared(const Buffer& to, const void* from) override {
    draw_to_host(own(to));
    Device::write_shared(to, from);
  }
  void read_shared(void* to, const Buffer& from) override {
    draw_to_host(own(from));
    Device::read_shared(to, from);
  }

  std::unique_ptr<Kernel> compile(const std::string& name, const std::string& source) override {
    // Like a driver, it keeps what it has compiled.
    if (sources_.insert(source).second) host_clock += compile_seconds;
    auto kernel = std::make_unique<FakeKernel>();
    kernel->name = name;
    return kernel;
  }

  std::unique_ptr<Stream> new_stream() override { return std::make_unique<FakeStream>(card_); }

  const Kernel* find_kernel(const std::string& name) override {
    if (!has_kernel(name) && !is_matrix_kernel(name)) return nullptr;
    kernels_[name].name = name;
    kernels_[name].max_block = 256;
    return &kernels_[name];
  }

  PeerPath set_peer_access(Device& other, bool on) override {
    const int peer = static_cast<FakeDevice&>(other).card_.index;
    card_.peers.erase(peer);
    if (on) card_.peers.insert(peer);
    if (card_.peers.size() > 8) throw Error("peer mapping resources exhausted");
    return on || card_.settings.has("always_direct") ? PeerPath::direct : PeerPath::through_host;
  }
  void sleep_in_waits() override { write_journal(card_.settings, fmt::format("sleeps {}", card_.index)); }
  double now() override { return host_clock; }

 private:
  static void draw_to_host(const FakeBuffer& buffer) {
    if (std::exchange(buffer.is_on_card, false))
      host_clock += static_cast<double>(buffer.size) / managed_to_host_rate;
  }

  Card card_;
  std::set<std::string> sources_;
  std::map<std::string, FakeKernel> kernels_;
};

class FakeBackend : public Backend {
 public:
  explicit FakeBackend(const std::string& name) : settings_{environment(("HWLIMITS_FAKE_" + name).c_str())} {}

  Probe probe() override {
    if (settings_.has_fault("crash_in_probe")) std::abort();
    Probe probe{{}, settings_.text("problem")};
    const int cards = settings_.number("cards", std::max(1, static_cast<int>(settings_.list("addresses").size())));
    for (int index = 0; index < cards; ++index) probe.devices.push_back(card_in(settings_, index));
    return probe;
  }

  std::unique_ptr<Device> open(int index) override { return std::make_unique<FakeDevice>(settings_, index); }

 private:
  Settings settings_;
};

}  // namespace
}  // namespace hwlimits::fake

hwlimits::Backend* hwlimits_new_backend(const char* name) { return new hwlimits::fake::FakeBackend(name); }
