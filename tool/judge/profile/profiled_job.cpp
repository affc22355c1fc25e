#include "judge/profile/profiled_job.hpp"

#include "judge/profile/gauge.hpp"
#include "support/error.hpp"

namespace hwlimits::profiling {
namespace {

/// Over the cards that the program used.
double bus_bytes(const Recording& run, const Interval& total, const char* name) {
  double bytes = 0;
  for (std::size_t card = 0; card < run.cards.size(); ++card) {
    if (run.cards[card].counts()) bytes += count_of(total.cards[card], name).value_or(0);
  }
  return bytes;
}

}  // namespace

ProfiledJob job_of(const Profile& profile, const TypedCounts& typed) {
  const Recording& run = profile.runs.back();
  const Gauge gauge(profile.machine, run);
  const Interval& total = gauge.total();
  const double to_cards = bus_bytes(run, total, key::to_card_bytes);
  const double from_cards = bus_bytes(run, total, key::from_card_bytes);
  // An idle card's bus carries a few megabytes a second.
  const bool used_a_card = (to_cards + from_cards) / total.seconds > 2e7;

  ProfiledJob made{.job = {}, .seconds = total.seconds};
  Job& job = made.job;
  job.bytes_in = typed.bytes_in.value_or(used_a_card ? to_cards : run.peak_resident_bytes);
  job.bytes_out = typed.bytes_out.value_or(used_a_card ? from_cards : 0);
  job.flops = typed.flops.value_or(used_a_card ? 0 : total[key::flops]);
  const bool has_own_flops = !used_a_card && total.has(key::flops);
  job.precision = typed.precision.value_or(has_own_flops ? gauge.precision() : job.precision);
  if (!typed.flops && !used_a_card && !has_own_flops)
    throw BadInput("the profile has no sure count of FLOP; add --flops");
  if (!used_a_card && total.has(key::ram_bytes)) job.traffic = std::max(total[key::ram_bytes], job.bytes());
  const bool is_cached = gauge.bound(total) == Resource::compute;

  const auto remark = [&](bool holds, const char* text) {
    if (holds) made.remarks.emplace_back(text);
  };
  remark(used_a_card && !(typed.bytes_in && typed.bytes_out),
         "The bytes are those that crossed the bus in the profile.");
  remark(used_a_card && !typed.flops,
         "A card's FLOP are not counted, so these bounds are the copies'. Add --flops.");
  remark(!used_a_card && !typed.bytes_in,
         "The bytes that go in are the most memory that the program held. --bytes-in corrects that.");
  remark(!used_a_card && !job.traffic && !is_cached,
         "The profile does not tell RAM's traffic, so each byte is taken to cross memory once. `profile --bytes` "
         "corrects that.");
  remark(!used_a_card &&
             ((!typed.flops && gauge.flops_source() == Source::samples) || gauge.bytes_source() == Source::samples),
         "The profile's counts are estimates from its samples.");
  remark(!used_a_card && !typed.bytes_out, "Nothing is taken to come back. --bytes-out corrects that.");
  remark(has_own_flops && !typed.precision && gauge.assumes_precision(),
         "The counters do not tell FP64 from FP32. --precision corrects that.");
  return made;
}

}  // namespace hwlimits::profiling
