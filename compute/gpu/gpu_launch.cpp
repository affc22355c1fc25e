// What a kernel launch costs, on the host's clock: the first one in a process, one that is waited for, many in a
// queue, many replayed as a graph, one that calls back, and one that is compiled first. All cards share the host's
// driver, so they take turns.
#include <atomic>
#include <iostream>
#include <random>
#include <thread>

#include "device/discovery.hpp"
#include "harness/gpu.hpp"
#include "machine/process.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr Shape one_thread{1, 1};

void require_count(const Gpu& gpu, const Buffer& counter, std::size_t launches) {
  if (const auto ran = gpu.download<std::uint32_t>(counter)[0]; ran != launches) {
    throw Error("{} ran {} of {} launches", gpu.info.id, ran, launches);
  }
}

/// In a fresh process: prints the seconds to start the driver and make a context, then to load and run a kernel.
void time_first_launch(Lab& lab, const std::string& /*role*/) {
  const double started = now_seconds();
  const Gpu gpu(lab);
  const double context = now_seconds() - started;
  const auto counter = gpu.zeroed(4);
  const double first = gpu.host_seconds([&] { gpu.launch("launch_count", one_thread, {*counter}); });
  require_count(gpu, *counter, 1);
  std::cout << fmt::format("\n{}s {}s\n", context, first);
}

void measure_first(Lab& lab) {
  std::vector<double> contexts;
  std::vector<double> firsts;
  // Where no program holds the driver, each start also wakes the card; hold it, as a machine in use would.
  const Turn turn = lab.shared<Gpu>().take_turn();
  // A driver takes longer to start the more cards it has, and here every card waits for all the others.
  const double until = now_seconds() + lab.sample_seconds(0.7);
  const auto holds_others_up = [&] { return lab.options.turns && firsts.size() >= 3 && now_seconds() > until; };
  while (firsts.size() < lab.point_samples() && !holds_others_up()) {
    const Outcome outcome = Child(lab.helper_command("first")).finish(120);
    if (outcome.errors.find("busy or unavailable") != std::string::npos)
      throw Skip("the card admits one process at a time");
    if (!outcome.succeeded()) throw Error("a fresh process {}", outcome.describe());
    const auto times = split(split(outcome.output, '\n').back(), ' ');
    contexts.push_back(parse_quantity(times.at(0), unit::seconds));
    firsts.push_back(parse_quantity(times.at(1), unit::seconds));
  }
  lab.record("gpu.launch.context", median_of(contexts));
  Metric& first = lab.record("gpu.launch.first", median_of(firsts));
  if (const auto mode = environment("CUDA_MODULE_LOADING"); !mode.empty())
    first.conditions["CUDA_MODULE_LOADING"] = mode;
}

/// Samples `timed(launch)` with the empty kernel, then proves with its twin that it makes `launches` launches.
Figure per_launch(const Gpu& gpu, std::size_t launches,
                  const std::function<double(const std::function<void()>&)>& timed) {
  const Kernel& empty = gpu.kernel("launch_empty");
  Figure seconds = gpu.lab.sample(
      [&] { return timed([&] { gpu.stream->launch(empty, one_thread, {}); }) / static_cast<double>(launches); });
  const auto counter = gpu.zeroed(4);
  timed([&] { gpu.launch("launch_count", one_thread, {*counter}); });
  require_count(gpu, *counter, launches);
  return seconds;
}

void repeat(std::size_t count, const std::function<void()>& work) {
  for (std::size_t i = 0; i < count; ++i) work();
}

void measure_launches(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const Turn turn = gpu.take_turn();
  const std::size_t many = lab.verifying() ? 4 : lab.by_effort(500, 2000, 2000);
  gpu.warm_up([&] { repeat(64, [&] { gpu.launch("launch_empty", one_thread, {}); }); });
  lab.record("gpu.launch.sync", per_launch(gpu, many / 4, [&](const auto& launch) {
               return gpu.host_seconds([&] { repeat(many / 4, [&] { gpu.host_seconds(launch); }); });
             }));
  lab.record("gpu.launch.queued", per_launch(gpu, many, [&](const auto& launch) {
               return gpu.host_seconds([&] { repeat(many, launch); });
             }));
  // A full queue blocks the caller, so the batch is short.
  constexpr std::size_t batch = 64;
  lab.record("gpu.launch.enqueue", per_launch(gpu, batch, [&](const auto& launch) {
               const double started = gpu.device->now();
               repeat(batch, launch);
               const double seconds = gpu.device->now() - started;
               gpu.stream->wait();
               return seconds;
             }));
}

void measure_graphs(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const Kernel& empty = gpu.kernel("launch_empty");
  const Kernel& count = gpu.kernel("launch_count");
  const auto counter = gpu.zeroed(4);
  const std::size_t most = lab.verifying() ? 10 : 1000;
  const auto twin =
      gpu.stream->record([&] { repeat(most, [&] { gpu.stream->launch(count, one_thread, {*counter}); }); });
  if (!twin) throw Skip("this back end has no graphs");
  gpu.stream->replay(*twin);
  require_count(gpu, *counter, most);

  const Turn turn = gpu.take_turn();
  Curve& curve = lab.record({.id = "gpu.graph",
                             .label = "Time a kernel against the kernels in a graph",
                             .x_unit = unit::number,
                             .unit = unit::seconds});
  Fields conditions;
  for (std::size_t nodes = 1; nodes <= most; nodes *= 10) {
    std::unique_ptr<Graph> graph;
    conditions["kernels"] = nodes;
    conditions["build_seconds"] = gpu.host_seconds([&] {
      graph = gpu.stream->record([&] { repeat(nodes, [&] { gpu.stream->launch(empty, one_thread, {}); }); });
    });
    conditions["first_replay_seconds"] = gpu.host_seconds([&] { gpu.stream->replay(*graph); });
    const std::size_t replays = 4 * most / nodes;
    curve.points.push_back({static_cast<double>(nodes), lab.sample([&] {
                              return gpu.host_seconds([&] {
                                repeat(replays, [&] { gpu.stream->replay(*graph); });
                              }) / static_cast<double>(replays * nodes);
                            })});
  }
  lab.record("gpu.launch.graph", curve.points.back().figure, conditions);
}

void measure_callback(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto counter = gpu.zeroed(4);
  const Kernel& count = gpu.kernel("launch_count");
  // A callback that comes after this function has given up must still find these.
  static std::atomic<double> called_at;
  static std::function<void()> note_time;
  note_time = [&device = *gpu.device] { called_at = device.now(); };
  std::size_t launches = 0;
  const auto delay = [&] {
    called_at = -1;
    const double started = gpu.device->now();
    gpu.stream->launch(count, one_thread, {*counter});
    gpu.stream->call_back(note_time);
    gpu.stream->flush();
    ++launches;
    for (const double until = now_seconds() + 10; called_at < 0; std::this_thread::yield()) {
      if (now_seconds() > until) throw Skip("the driver does not call back unless the host waits for it");
    }
    gpu.stream->wait();
    return called_at - started;
  };
  const Turn turn = gpu.take_turn();
  const Figure figure = lab.sample([&] {
    std::vector<double> delays;
    double total = 0;
    while (delays.empty() || total < lab.sample_seconds(2e-3)) total += delays.emplace_back(delay());
    return median(delays);
  });
  require_count(gpu, *counter, launches);
  lab.record("gpu.launch.callback", figure);
}

void measure_compiling(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto counter = gpu.zeroed(4);
  std::size_t launches = 0;
  const auto compile_and_run = [&] {
    // A new constant each time keeps the compiler's and the driver's caches from answering.
    const std::string source =
        fmt::format("KERNEL(launch_count, (GLOBAL u32* count)) {{ if (*count != {}u) *count += 1; }}",
                    std::random_device()() | 1U << 31U);
    std::unique_ptr<Kernel> kernel;
    ++launches;
    return gpu.host_seconds([&] {
      kernel = gpu.device->compile("launch_count", source);
      gpu.stream->launch(*kernel, one_thread, {*counter});
    });
  };
  const double first = compile_and_run();
  std::vector<double> later;
  for (double total = 0; !lab.verifying() && later.size() < lab.samples(); total += later.back()) {
    if (later.size() >= 2 && total > lab.sample_seconds(0.4)) break;
    later.push_back(compile_and_run());
  }
  require_count(gpu, *counter, launches);
  // The first also loads the compiler.
  if (!later.empty()) lab.record("gpu.launch.compile", median_of(later), {{"first_seconds", first}});
}

MetricSpec cost(const char* id, const char* label, const char* rung, Headline headline = Headline::no,
                double least_difference = usual_least_difference) {
  const Remedy slow_launch{
      .text =
          "Launch times depend on the CPU, the driver and any hypervisor. Update the driver, and choose a "
          "performance power profile.",
      .causes = {"gpu.fallback", "gpu.batched_launches", "machine.on_battery"},
      .topic = "Graphics card's response time",
      .for_customers = "Update the graphics driver, and choose the power mode for best performance."};
  return {.id = id,
          .unit = unit::seconds,
          .better = Better::lower,
          .label = label,
          .headline = headline,
          .least_difference = least_difference,
          .remedy = slow_launch,
          .rung = rung};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-launch",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Launch overhead: first, waited for, queued, in a graph, with a callback and compiled at run time",
      .method =
          "Times empty kernels on the host's clock, with the driver's default way of waiting, and proves the "
          "counts with a twin kernel that increments a counter. The context and the first launch, which loads or "
          "compiles the kernel, are timed in fresh processes while another holds the driver. Compiling is "
          "timed from the source of a one-line kernel until it has run, with NVRTC, hipRTC or OpenCL's compiler.",
      .plan = [](const Lab&) { return Plan{.seconds = 2.8, .solo_share = 0.4}; },
      .experiments =
          {{"first",
            measure_first,
            {cost("gpu.launch.context", "Context creation", "New context"),
             cost("gpu.launch.first", "First launch", "First launch")}},
           {"launches",
            measure_launches,
            {cost("gpu.launch.sync", "Launch and wait", "Launch and wait", Headline::on_pages),
             cost("gpu.launch.queued", "Queued launch", "Queued launch"),
             cost("gpu.launch.enqueue", "Host time to enqueue", "")}},
           {"graphs", measure_graphs, {cost("gpu.launch.graph", "Launch in a graph", "Launch in a graph")}},
           // These two wait for the host's scheduler and its file system, which vary more than the card.
           {"callback",
            measure_callback,
            {cost("gpu.launch.callback", "Launch and callback", "Launch and callback", Headline::no, 0.5)}},
           {"compile",
            measure_compiling,
            {cost("gpu.launch.compile", "Compile and launch", "Compile and launch", Headline::no, 0.5)}}},
      .helper = time_first_launch};
}

}  // namespace hwlimits
