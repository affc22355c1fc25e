#include "profile/cards.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "machine/clock.hpp"
#include "machine/gpu_monitor.hpp"
#include "runner/card_poller.hpp"

namespace hwlimits::profiling {

class Cards::Reader {
 public:
  Reader(const std::string& address, std::unique_ptr<GpuMonitor> monitor)
      : card_{address, monitor->ratings().name}, monitor_(std::move(monitor)) {}

  void start(std::size_t cards) {
    thread_ = poll_card([this] { read_card(); }, cards, 0.05, 10);
  }
  void ask_to_stop() { thread_.request_stop(); }

  /// The mean of the readings since the last call stands for the whole stretch. With none, the last mean does.
  Counts take(double seconds) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, sum] : std::exchange(sums_, {})) rates_[name] = sum.rates / sum.readings;
    Counts counts = rates_;
    for (auto& count : counts) count.second *= seconds;
    return counts;
  }

  void look_for(const ProcessTree& tree) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::any_of(processes_, [&](int process) { return tree.has(process); })) card_.is_used = true;
    has_had_processes_ = has_had_processes_ || !processes_.empty();
  }

  Card card() const {
    const std::scoped_lock lock(mutex_);
    return card_;
  }
  bool has_had_processes() const { return has_had_processes_; }

 private:
  struct Sum {
    double rates = 0;
    double readings = 0;
  };

  void read_card() {
    const GpuState load = monitor_->load();
    note(key::busy_seconds, load.busy);
    note(key::memory_busy_seconds, load.memory_busy);
    const auto traffic = monitor_->pcie_traffic();
    note(key::to_card_bytes, traffic ? std::optional(traffic->to_card_bytes_per_second) : std::nullopt);
    note(key::from_card_bytes, traffic ? std::optional(traffic->from_card_bytes_per_second) : std::nullopt);
    if (traffic) {
      const std::scoped_lock lock(mutex_);
      card_.traffic_is_upper_bound = traffic->upper_bound;
    }
    if (card().is_used) return;
    auto processes = monitor_->processes().value_or(std::vector<int>{});
    const std::scoped_lock lock(mutex_);
    processes_ = std::move(processes);
  }

  void note(const char* name, std::optional<double> rate) {
    const std::scoped_lock lock(mutex_);
    if (rate) {
      sums_[name].rates += *rate;
      sums_[name].readings += 1;
    } else {
      // The card has stopped answering, so its last reading must not stand for ever.
      rates_.erase(name);
    }
  }

  mutable std::mutex mutex_;
  Card card_;
  std::unique_ptr<GpuMonitor> monitor_;
  std::map<std::string, Sum> sums_;
  Counts rates_;
  std::vector<int> processes_;
  bool has_had_processes_ = false;
  /// Last, so that it ends before the rest.
  std::jthread thread_;
};

Cards::Cards() {
  for (const auto& address : monitored_gpus()) {
    if (auto monitor = monitor_gpu(address))
      readers_.push_back(std::make_unique<Reader>(address, std::move(monitor)));
  }
}

Cards::~Cards() {
  for (const auto& reader : readers_) reader->ask_to_stop();
}

void Cards::start() {
  for (const auto& reader : readers_) reader->start(readers_.size());
}

std::vector<Counts> Cards::take(double seconds) {
  std::vector<Counts> counts;
  for (const auto& reader : readers_) counts.push_back(reader->take(seconds));
  return counts;
}

void Cards::look_at(const ProcessTree& tree) {
  for (const auto& reader : readers_) reader->look_for(tree);
  if (readers_.empty() || opened_a_gpu_ == true || now_seconds() < next_look_) return;
  next_look_ = now_seconds() + 0.25;
  if (const auto open = tree.has_gpu_open()) opened_a_gpu_ = open;
}

std::vector<Card> Cards::conclude() const {
  const bool some_card_lists_it =
      std::ranges::any_of(readers_, [](const auto& reader) { return reader->card().is_used.has_value(); });
  std::vector<Card> cards;
  for (const auto& reader : readers_) {
    Card& card = cards.emplace_back(reader->card());
    // In a container the driver's process ids are not the program's own, so they prove nothing against an open GPU.
    const bool is_for_others = opened_a_gpu_ ? !*opened_a_gpu_ : reader->has_had_processes();
    if (!card.is_used && (some_card_lists_it || is_for_others)) card.is_used = false;
  }
  return cards;
}

}  // namespace hwlimits::profiling
