#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "cli/shared_options.hpp"
#include "inputs/profile_file.hpp"
#include "inputs/user_files.hpp"
#include "judge/profile/profiled_job.hpp"
#include "render/outputs.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct OffloadArguments {
  Path result;
  std::optional<Path> gpu_result;
  std::vector<std::string> devices;
  std::optional<Path> profile;
  std::optional<double> traffic;
  double iterations = 1;
  std::optional<double> bytes_in;
  std::optional<double> bytes_out;
  std::optional<double> flops;
  std::optional<double> threads;
  std::optional<std::string> kernel;
  std::optional<double> size;
  double launches = 1;
  std::optional<std::string> precision;
  std::optional<double> per_second;
  std::optional<double> measured;
  Format format = Format::text;
};

JobFamily family_of(const OffloadArguments& given) {
  const bool has_counts = given.bytes_in || given.bytes_out || given.flops;
  if (given.kernel && has_counts)
    throw BadInput(
        "--kernel gives the bytes and the FLOP itself; drop it, or drop --bytes-in, --bytes-out and --flops");
  if (given.kernel && given.threads)
    throw BadInput("--kernel gives the threads itself; drop it, or drop --threads");
  if (given.kernel.has_value() != given.size.has_value())
    throw BadInput("--kernel and --size go together, as in --kernel gemm --size 4096");
  const Job job{given.bytes_in.value_or(0),
                given.bytes_out.value_or(0),
                given.flops.value_or(0),
                given.launches,
                given.precision.value_or("fp32"),
                false,
                given.traffic,
                given.threads};
  if (!given.kernel && (!given.flops || job.bytes() + job.flops == 0))
    throw BadInput(
        "describe the job with --bytes-in, --bytes-out and --flops, with --kernel and --size, or with --profile");
  return iterated_family(given.kernel ? preset_family(*given.kernel, job) : scaled_family(job), given.iterations);
}

/// Fills in what was not typed, and says how.
std::vector<std::string> complete_from_profile(OffloadArguments& given) {
  if (!given.profile) return {};
  if (given.kernel || given.size) throw BadInput("--profile and --kernel each describe the job; drop one of them");
  const auto [job, seconds, remarks] =
      job_of(load_profile(*given.profile), {given.bytes_in, given.bytes_out, given.flops, given.precision});
  given.bytes_in = job.bytes_in;
  given.bytes_out = job.bytes_out;
  // A profile's totals already cover all the iterations.
  given.flops = job.flops / given.iterations;
  if (job.traffic) given.traffic = *job.traffic / given.iterations;
  given.precision = job.precision;
  given.measured = given.measured.value_or(seconds);
  return remarks;
}

int print_bounds(OffloadArguments& given) {
  if (is_profile_file(given.result))
    throw BadInput("{} is a profile; give it to --profile, and name a result that has the GPU",
                   given.result.string());
  const auto remarks = complete_from_profile(given);
  const JobFamily family = family_of(given);
  const Result cpu = load_result(given.result);
  const auto other = given.gpu_result ? std::optional(load_result(*given.gpu_result)) : std::nullopt;
  const Result& gpus = other ? *other : cpu;
  sort_and_dedupe(given.devices);
  refuse_unknown_devices(given.devices, {gpus});
  Offload plan = plan_offload({cpu, gpus, places_named(given.devices)}, family, given.size.value_or(1));
  append(plan.remarks, remarks);
  const OffloadAnswer answer{plan, family, given.kernel.has_value(), given.per_second, given.measured};
  given.format == Format::json ? Screen().print_json(offload_json(answer))
                               : Screen().print(offload_document(answer));
  return exit_status::done;
}

Action declare_offload(CommandLine& line) {
  const auto given = std::make_shared<OffloadArguments>();
  line.value("RESULT", "", "A result with the topics cpu, memory and gpu", given->result).required();
  line.value("--gpu-from", "RESULT", "Take the GPU from this result, and only the CPU from the other",
             given->gpu_result);
  line.repeated("--device", "ID", "Only this card, such as cuda:1", given->devices);
  line.quantity("--bytes-in", "SIZE", "What goes to the device, such as 8MB", unit::bytes, 0, given->bytes_in);
  line.quantity("--bytes-out", "SIZE", "What comes back", unit::bytes, 0, given->bytes_out);
  line.quantity("--flops", "COUNT", "Floating-point operations in the job, such as 2e9", unit::operations, 0,
                given->flops);
  line.value("--profile", "FILE", "A profile of your program, in place of those three", given->profile);
  line.value("--kernel", "NAME", "A preset in place of those three: axpy, gemm, fft, stencil or nbody",
             given->kernel);
  line.quantity("--size", "N", "The preset's elements, points or bodies, or the edge of its matrix or cube",
                unit::number, 1, given->size);
  line.value("--precision", "NAME", "fp32 by default", given->precision).one_of({"fp16", "fp32", "fp64"});
  line.quantity("--iterations", "N", "The times that the kernels work on the data before it comes back (default 1)",
                unit::number, 1, given->iterations);
  line.quantity("--launches", "N", "Kernel launches in each iteration (default 1)", unit::number, 1,
                given->launches);
  line.quantity("--threads", "N", "The threads that one launch can keep busy; by default enough for any card",
                unit::number, 1, given->threads);
  line.quantity("--per-second", "N", "Jobs a second, for a steady stream's share of the link", unit::rate, 1e-9,
                given->per_second);
  line.quantity("--measured", "TIME", "Your own code's time, such as 12ms, for its share of the roof",
                unit::seconds, 1e-9, given->measured);
  declare_json(line, given->format);
  return [given](const Invocation&) { return print_bounds(*given); };
}

}  // namespace

const Subcommand offload_command{"offload", declare_offload, "Say whether a job belongs on the CPU or a GPU",
                                 "box.json --bytes-in 8MB --bytes-out 8MB --flops 2e9"};

}  // namespace hwlimits
