#include "runner/burn.hpp"

#include <cstdio>
#include <deque>

#include "judge/rules/rules.hpp"
#include "machine/clock.hpp"
#include "machine/presence.hpp"
#include "machine/programs.hpp"
#include "runner/burn_record.hpp"
#include "runner/catalog.hpp"
#include "runner/hardware_watch.hpp"
#include "runner/plan.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

constexpr double burn_save_seconds = 10;
/// A worker reports every second, so one that is silent for this long hangs.
constexpr double longest_silence = 180;

struct BurnWorker {
  BurnWorker(const std::string& part, const Place& place, const Options& options)
      : run{.id = "burn-" + part,
            .on = place,
            .method = "Takes turns at arithmetic and at reading and rewriting memory, and checks every answer."},
        child(command_for(part, options)) {}

  static std::vector<std::string> command_for(const std::string& part, const Options& options) {
    const Path binary = benchmark_binary("sustain-" + part);
    if (!program_exists(binary.string()))
      throw Error("{} is missing; keep the benchmarks beside this program", binary.string());
    std::vector<std::string> command{binary.string(), fmt::format("--helper={}", burn_role)};
    append(command, options.flags());
    return command;
  }

  BenchmarkRun run;
  Child child;
  double heard_at = now_seconds();
  bool has_ended = false;
};

/// On standard error: one line that updates on a terminal, and in a log a line for each tenth of the time.
class BurnProgress {
 public:
  explicit BurnProgress(double seconds) : seconds_(seconds), log_interval_(std::clamp(seconds / 10, 1.0, 600.0)) {}
  BurnProgress(const BurnProgress&) = delete;
  BurnProgress& operator=(const BurnProgress&) = delete;
  ~BurnProgress() { std::cerr << (is_live_ ? "\r\x1b[K" : ""); }

  void show(double elapsed, const BurnRecord& record) {
    const std::string line = fmt::format("Burn-in {} of {}: {}", stopwatch_text(std::min(elapsed, seconds_)),
                                         stopwatch_text(seconds_), record.status());
    const std::size_t faults = record.places_at_fault().size();
    const bool has_news = std::exchange(faults_, faults) != faults;
    if (is_live_) {
      std::cerr << "\r" + shortened(line, terminal_width(fileno(stderr), 80) - 1) + "\x1b[K";
    } else if (has_news || elapsed >= next_line_at_) {
      std::cerr << line + "\n";
      next_line_at_ = (std::floor(elapsed / log_interval_) + 1) * log_interval_;
    }
  }

 private:
  double seconds_;
  double log_interval_;
  bool is_live_ = is_terminal(fileno(stderr));
  double next_line_at_ = 0;
  std::size_t faults_ = 0;
};

class Burn {
 public:
  Burn(const RunRequest& request, const Result& inventory, double seconds)
      : inventory_(inventory),
        watch_(inventory),
        silence_(request.timeout.value_or(longest_silence)),
        record_(inventory) {
    watch_.set_working_cards(inventory.devices());
    started_ = now_seconds();
    Options options = request.options;
    options.sustain = seconds;
    options.devices.clear();
    workers_.emplace_back("cpu", host, options);
    // The host's worker has every CPU.
    options.sleep_in_waits = true;
    for (const auto& card : inventory.devices()) {
      options.devices = {card.text()};
      workers_.emplace_back("gpu", card, options);
    }
  }

  double elapsed() const { return now_seconds() - started_; }
  const BurnRecord& record() const { return record_; }
  bool is_over() const {
    return std::all_of(workers_.begin(), workers_.end(), std::mem_fn(&BurnWorker::has_ended));
  }

  /// A sleep that lasts much too long was a suspension, in which the workers were neither loading nor hanging.
  void sleep(double seconds) {
    constexpr double least_pause = 1;
    const double due = now_seconds() + seconds;
    sleep_for(seconds);
    const double pause = now_seconds() - due;
    if (pause < least_pause) return;
    paused_ += pause;
    for (auto& worker : workers_) worker.heard_at += pause;
  }

  void listen() {
    for (auto& worker : workers_) {
      if (!worker.has_ended) listen_to(worker);
    }
    // A card that has not begun, or has ended, idles at a low clock.
    for (const auto& reading : watch_.poll()) {
      if (contains(loaded_, reading.place)) record_.take(reading, elapsed());
    }
    if (elapsed() >= sensors_due_at_ && contains(loaded_, host)) read_host_sensors();
  }

  Result so_far() const {
    Result result = inventory_;
    result.complete = is_over();
    result.set({"burn.seconds", host, elapsed()});
    if (paused_ > 0) result.set({"burn.paused", host, paused_});
    for (const auto& worker : workers_) result.benchmarks.push_back(worker.run);
    if (const auto crash = inventory_.fact_text("gpu.probe_fault"); !crash.empty())
      result.benchmarks.push_back({.id = "burn-gpu", .on = host, .status = Status::failed, .reason = crash});
    record_.add_to(result);
    watch_.add_to(result);
    result.findings = findings_for(result);
    return result;
  }

  Result finish() {
    for (auto& worker : workers_) {
      if (!worker.has_ended) take_lines(worker, split(worker.child.finish(0).output, '\n'));
    }
    watch_.set_working_cards({});
    return so_far();
  }

 private:
  void take_lines(BurnWorker& worker, const std::vector<std::string>& lines) {
    for (const auto& line : lines) {
      const auto reading = LiveReading::in(line);
      if (!reading) continue;
      record_.take(*reading, elapsed());
      worker.heard_at = now_seconds();
      if (reading->at("flops") && !contains(loaded_, worker.run.on)) loaded_.push_back(worker.run.on);
    }
    worker.run.seconds = elapsed();
  }

  void listen_to(BurnWorker& worker) {
    take_lines(worker, worker.child.take_lines(0));
    const bool hangs = now_seconds() - worker.heard_at > silence_;
    if (worker.child.running() && !hangs) return;
    const Outcome outcome = worker.child.finish(0);
    take_lines(worker, split(outcome.output, '\n'));
    worker.has_ended = true;
    std::erase(loaded_, worker.run.on);
    if (outcome.succeeded()) return;
    worker.run.status = Status::failed;
    worker.run.reason = hangs ? "it hung, and was stopped" : "it " + outcome.describe();
    // Being killed says nothing of the hardware.
    if (hangs || !outcome.was_killed()) record_.take({worker.run.on, {{"broke_off", 1}}}, elapsed());
  }

  void read_host_sensors() {
    sensors_due_at_ = elapsed() + 1;
    LiveReading reading{host};
    reading.set_known("temperature", cpu_celsius());
    reading.set_known("power", power_.watts());
    record_.take(reading, elapsed());
  }

  const Result& inventory_;
  HardwareWatch watch_;
  double silence_;
  double started_ = 0;
  double paused_ = 0;
  std::deque<BurnWorker> workers_;
  std::vector<Place> loaded_;
  BurnRecord record_;
  CpuPowerMeter power_;
  double sensors_due_at_ = 0;
  Presence presence_;
};

}  // namespace

Result burn_in(const RunRequest& request, double seconds, const std::function<void(const Result&)>& save) {
  RunRequest with_gpus = request;
  with_gpus.lists_gpus = true;
  const Result inventory = plan_run(with_gpus, {}).inventory;
  Burn burn(request, inventory, seconds);
  BurnProgress progress(seconds);
  for (double save_at = 0; !burn.is_over() && stop_signal() == 0; burn.sleep(burn_round_seconds(seconds) / 4)) {
    burn.listen();
    progress.show(burn.elapsed(), burn.record());
    if (burn.elapsed() < save_at) continue;
    save(burn.so_far());
    save_at = burn.elapsed() + burn_save_seconds;
  }
  return burn.finish();
}

}  // namespace hwlimits
