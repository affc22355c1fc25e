// RAM latency while the other cores stream. The load starts first and stops last, and its bandwidth is counted
// over each quantum of the chase. The quickest quanta are those in which the load paused, so no ceiling counts
// here, but the median of the quanta in which the whole load ran.
#include <atomic>

#include "analysis/ceilings.hpp"
#include "analysis/statistics.hpp"
#include "harness/team.hpp"
#include "workloads/chain.hpp"
#include "workloads/slice.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

MetricSpec latency_spec(const char* id, const char* label, const char* rung) {
  return {.id = id,
          .unit = unit::seconds,
          .better = Better::lower,
          .label = label,
          .meaning = {"page_size"},
          .base_page_loss = base_page_loss_when_scattered,
          .remedy = remedy::slow_ram,
          .rung = rung};
}

const MetricSpec ram_loaded_latency =
    latency_spec("ram.loaded_latency", "RAM latency under load", "RAM under load");
const MetricSpec ram_mixed_latency =
    latency_spec("ram.mixed_latency", "RAM latency under copies", "RAM under copies");

constexpr double copies = 1 + chain_copies;

struct alignas(128) Loader {
  std::unique_ptr<Slice> slice;
  std::atomic<Bytes> bytes{0};
};

struct Reading {
  Figure latency;
  double bandwidth;
};

class LoadedChase {
 public:
  explicit LoadedChase(const Lab& lab)
      : team_(lab.topology.busy_cores()),
        ram(chain_working_set(lab, team_.cpus().front(), copies)),
        chain(ram.size, lab.topology.line_size, Pages::huge),
        loaders_(team_.size()),
        each_(stream_working_set(lab, team_.cpus(), copies).size / loaders()) {
    chain.link_in_ram();
    loads_ = chain.loads_for(0.3e-3);
  }

  std::size_t loaders() const { return team_.size() - 1; }

  /// A slice that can be written has three arrays, which share the same memory between them.
  void load_with(Operation operation) {
    const bool writes = operation != Operation::read;
    const bool needs_arrays = !variant_ || writes != (variant_->operation != Operation::read);
    variant_ = std::make_unique<Variant>(Variant{operation, stream_kernels(operation).front(), 2});
    team_.run([&](std::size_t member) {
      auto& slice = loaders_[member].slice;
      if (member == 0) return;
      if (!needs_arrays) return slice->renew();
      slice.reset();
      slice = std::make_unique<Slice>(writes ? each_ / 3 : each_, 256 * KiB, writes);
    });
  }

  /// A read checks itself as it goes.
  void verify_writes() {
    team_.run([&](std::size_t member) {
      if (member != 0) loaders_[member].slice->verify(variant_->operation);
    });
  }

  /// The loaders work for the share `duty` of the time.
  Reading read(double duty, double seconds) {
    std::atomic<bool> stop = false;
    Reading reading{};
    team_.run([&](std::size_t member) {
      if (member != 0) return load(loaders_[member], duty, stop);
      try {
        reading = chase(seconds);
      } catch (...) {
        stop = true;
        throw;
      }
      stop = true;
    });
    return reading;
  }

 private:
  void load(Loader& loader, double duty, const std::atomic<bool>& stop) const {
    while (duty > 0 && !stop) {
      const double started = now_seconds();
      loader.bytes += loader.slice->stream(*variant_, 1);
      for (const double until = started + (now_seconds() - started) / duty; now_seconds() < until && !stop;) {
      }
    }
  }

  Reading chase(double seconds) {
    const auto total = [&] {
      Bytes bytes = 0;
      for (const auto& loader : loaders_) bytes += loader.bytes;
      return static_cast<double>(bytes);
    };
    chain.seconds_per_load(loads_);
    std::vector<double> latencies;
    std::vector<double> bandwidths;
    for (const double until = now_seconds() + seconds; latencies.size() < min_samples || now_seconds() < until;) {
      const double before = total();
      const double started = now_seconds();
      latencies.push_back(chain.seconds_per_load(loads_));
      bandwidths.push_back((total() - before) / (now_seconds() - started));
    }
    // The load runs fastest while the chase is off its CPU, and a time slice lasts many quanta.
    const double longest = 3 * median(latencies);
    for (std::size_t i = 0; i < latencies.size(); ++i) {
      if (latencies[i] > longest) bandwidths[i] = 0;
    }
    // A loader's bytes arrive in blocks, which moves a quantum's bandwidth by up to a fifth.
    const double least = 0.8 * ceiling_of(bandwidths, Better::higher).value;
    std::vector<double> loaded_latencies;
    std::vector<double> loads;
    for (std::size_t i = 0; i < latencies.size(); ++i) {
      if (bandwidths[i] < least || latencies[i] > longest) continue;
      loaded_latencies.push_back(latencies[i]);
      loads.push_back(bandwidths[i]);
    }
    return {median_of(loaded_latencies), median(loads)};
  }

  Team team_;

 public:
  const WorkingSet ram;
  Chain chain;

 private:
  std::vector<Loader> loaders_;
  Bytes each_;
  std::unique_ptr<Variant> variant_;
  std::uint64_t loads_ = 0;
};

void record_curve(Lab& lab, LoadedChase& loaded, CurveId id) {
  Curve& curve = lab.record({.id = id,
                             .label = "RAM latency against the other cores' bandwidth",
                             .x_unit = unit::bandwidth,
                             .unit = unit::seconds,
                             .conditions = {{measured_x, true}}});
  // Out of order, so that drift cannot imitate a rise.
  for (const double duty : {0.35, 0.0, 1.0, 0.1, 0.75, 0.05, 0.5, 0.2}) {
    const Reading reading = loaded.read(duty, lab.sample_seconds(lab.options.pass > 0 ? 5e-3 : 15e-3));
    curve.points.push_back({reading.bandwidth, reading.latency});
  }
  std::sort(curve.points.begin(), curve.points.end(), [](const Point& a, const Point& b) { return a.x < b.x; });
}

void record_full_load(Lab& lab, LoadedChase& loaded, const MetricSpec& spec, const char* load) {
  const double idle = loaded.read(0, lab.sample_seconds(4e-3)).latency.value;
  const Reading full = loaded.read(1, lab.sample_seconds(lab.options.pass > 0 ? 16e-3 : 60e-3));
  Metric& metric = lab.record(spec.id, full.latency,
                              {{"loaders", loaded.loaders()},
                               {"load", load},
                               {"bandwidth", full.bandwidth},
                               {"idle", idle},
                               {"page_size", loaded.chain.memory().page_size_obtained()}});
  metric.conditions.merge(loaded.ram.conditions());
}

void measure_reads(Lab& lab) {
  auto& loaded = lab.shared<LoadedChase>();
  loaded.load_with(Operation::read);
  if (lab.full_pass()) record_curve(lab, loaded, "ram.loaded_latency");
  record_full_load(lab, loaded, ram_loaded_latency, "reads only");
}

void measure_mixes(Lab& lab) {
  auto& loaded = lab.shared<LoadedChase>();
  loaded.load_with(Operation::copy);
  if (lab.full_pass()) record_curve(lab, loaded, "ram.mixed_latency");
  record_full_load(lab, loaded, ram_mixed_latency, "copies");
  loaded.verify_writes();
  if (!lab.full_pass()) return;
  loaded.load_with(Operation::triad);
  record_curve(lab, loaded, "ram.triad_latency");
  loaded.verify_writes();
}

Plan plan(const Lab& lab) {
  const Cpus cores = lab.topology.busy_cores();
  if (cores.size() < 2) throw Skip("needs two cores");
  const Bytes chain = chain_working_set(lab, cores.front(), copies).size;
  return {.seconds = 0.36 + 0.25 * in_gib(chain),
          .repeat_seconds = 0.19 + 0.25 * in_gib(chain),
          .memory = scaled(chain, chain_copies) + stream_working_set(lab, cores, copies).size};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "memory-loaded-latency",
      .topic = "memory",
      .summary = "RAM latency against the bandwidth that other cores take",
      .method =
          "One core follows the random chain of ram.latency while every other core reads, copies or runs triad on "
          "buffers of its own for 0 to 100% of the time. The figures are the latencies at full load.",
      .plan = plan,
      .experiments = {{"loaded", measure_reads, {ram_loaded_latency}},
                      {"mixed", measure_mixes, {ram_mixed_latency}}}};
}

}  // namespace hwlimits
