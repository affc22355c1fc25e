#include "render/outputs.hpp"

#include <cmath>

#include "render/figure_text.hpp"
#include "result/json.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

constexpr const char* caveat =
    "These are bounds, not forecasts: the least time that the measured limits allow. Real code is slower, often "
    "several times, on the CPU and the GPU alike. It can be faster only by staying in a cache, by a lower "
    "precision such as TF32, or by one wait for several small steps.";

std::string time_text(double seconds) { return seconds > 0 ? format_quantity(seconds, unit::seconds) : "-"; }
std::string size_text(double bytes) { return format_quantity(bytes, unit::bytes); }

const char* way_of(const Bound& bound) {
  static const std::map<std::string, const char*> ways{{"cpu", "CPU, all cores"},
                                                       {"pageable", "pageable"},
                                                       {"pinned", "pinned"},
                                                       {"overlapped", "pinned, with overlap"},
                                                       {"managed", "managed memory"},
                                                       {"in_place", "host memory in place"},
                                                       {"resident", "data already there"}};
  return ways.at(bound.mode);
}

std::string reuse_text(std::optional<double> reuses) {
  if (!reuses) return "No reuse pays for the trip: even with the data there, the device is no faster.";
  if (*reuses == 1) return "One use of the data already pays for pinned copies.";
  return fmt::format("The data must be used {:.0f} times on the device to pay for pinned copies.", *reuses);
}

std::string work_text(const Job& job) {
  const std::string bytes = size_text(job.moved_bytes());
  const std::string flops = format_quantity(job.flops, unit::operations);
  if (job.flops == 0 || job.moved_bytes() == 0) return job.flops == 0 ? bytes : flops;
  return bytes + " with " + flops;
}

std::vector<std::string> sentences_on_size(const LaunchSize& size, const Job& job, const Bound& best) {
  std::string batch = fmt::format("A launch of this size fills the device, and can get {} of its peak.",
                                  share_text(size.share_of_peak));
  if (size.batch > 1) {
    batch = fmt::format(
        "A launch of this size gets at most {} of the device's peak. Batch {:.0f} such jobs or more into each "
        "launch; "
        "each then takes at least {}, against {} alone.",
        share_text(size.share_of_peak), size.batch, time_text(size.seconds_each), time_text(best.total));
  }
  std::string chunk = fmt::format(
      "A good chunk for one launch lies between {}, which fills the device, and {}, which takes at least {}. A "
      "display's "
      "watchdog stops a kernel after about 2 s.",
      work_text(size.least), work_text(size.most), time_text(longest_launch_seconds));
  if (size.fewest_launches > job.launches)
    chunk += fmt::format(" So split this job into {:.0f} launches or more.", size.fewest_launches);
  return {batch, chunk};
}

/// The question behind it is whether a chip with one memory for both would be worth buying.
std::string sharing_text(const DeviceBounds& device, const Bound& in_place) {
  const double best = device.best()->total;
  const auto times = [&](const Bound& bound) { return format_quantity(best / bound.total, unit::number); };
  const std::string today = in_place.total < best
                                ? fmt::format(
                                      "Work on the host's memory in place could be {} times faster than the best "
                                      "way, if the kernels touch each byte only as often as counted.",
                                      times(in_place))
                                : "Work on the host's memory in place gains nothing.";
  return fmt::format(
      "With no copies at all, as if both shared the device's memory, the job could be {} times faster than its "
      "best way. {}",
      times(device.bounds.back()), today);
}

class OffloadWriter {
 public:
  explicit OffloadWriter(const OffloadAnswer& answer) : answer_(answer), plan_(answer.plan) {}

  Document document() const {
    const Job& job = plan_.job;
    Document document{fmt::format("{} in, {} out, {} in {}, {}", size_text(job.bytes_in), size_text(job.bytes_out),
                                  format_quantity(job.flops, unit::operations), replaced(job.precision, "fp", "FP"),
                                  job.launches == 1 ? "1 launch" : fmt::format("{:.0f} launches", job.launches))};
    if (job.moved_bytes() != job.bytes())
      document.about = {fmt::format("The kernels move {} through memory.", size_text(job.moved_bytes()))};
    document.add(bounds_table());
    for (const auto& device : plan_.devices) {
      document.add(
          Heading{dotted({device.place.text(), device.name}) + (device.is_cpu ? " (a CPU, not a GPU)" : "")});
      document.list("", sentences_on(device));
    }
    document.add(Heading{"Notes"});
    if (answer_.per_second && plan_.cpu)
      document.say(fmt::format("At {:g} a second the CPU is busy at least {} of the time.", *answer_.per_second,
                               share_text(*answer_.per_second * plan_.cpu->total)));
    if (answer_.measured)
      document.say(
          "Read your code's share from the row that matches how it runs. It cannot lie above that row's roof "
          "unless the counts are wrong.");
    for (const auto& remark : plan_.remarks) document.say(remark);
    document.say(caveat);
    return document;
  }

  Json json() const {
    const Job& job = plan_.job;
    return {{"job",
             {{"bytes_in", job.bytes_in},
              {"bytes_out", job.bytes_out},
              {"flops", job.flops},
              {"traffic", job.moved_bytes()},
              {"launches", job.launches},
              {"precision", job.precision}}},
            {"cpu", plan_.cpu ? json_of(*plan_.cpu) : Json()},
            {"devices", list_of(plan_.devices, [&](const DeviceBounds& device) { return json_of(device); })},
            {"remarks", plan_.remarks},
            {"caveat", caveat}};
  }

 private:
  Table bounds_table() const {
    Table table{{"", "copy in", "launch", "kernel", "copy out", "best case", "limited by"}};
    if (answer_.measured) table.header.emplace_back("your code");
    const auto add_row = [&](const std::string& name, const Bound& bound) {
      table.add({name, time_text(bound.copy_in), time_text(bound.launch), time_text(bound.kernel),
                 time_text(bound.copy_out), time_text(bound.total), bound.limit});
      if (!answer_.measured) return;
      const double share = bound.total / *answer_.measured;
      table.rows.back().cells.emplace_back(share > 1 ? "above the roof" : share_text(share) + " of the roof");
    };
    if (plan_.cpu) add_row(way_of(*plan_.cpu), *plan_.cpu);
    for (const auto& device : plan_.devices) {
      for (const auto& bound : device.bounds) add_row(device.place.text() + " " + way_of(bound), bound);
    }
    return table;
  }

  Json json_of(const Bound& bound) const {
    Json json{{"mode", bound.mode},       {"copy_in", bound.copy_in},   {"launch", bound.launch},
              {"kernel", bound.kernel},   {"copy_out", bound.copy_out}, {"seconds", bound.total},
              {"limited_by", bound.limit}};
    if (answer_.measured) json["share_of_roof"] = bound.total / *answer_.measured;
    if (answer_.per_second) json["keeps_up"] = bound.total * *answer_.per_second <= 1;
    return json;
  }

  Json json_of(const DeviceBounds& device) const {
    Json json{{"on", device.place},
              {"name", device.name},
              {"is_cpu", device.is_cpu},
              {"bounds", list_of(device.bounds, [&](const Bound& bound) { return json_of(bound); })}};
    if (plan_.cpu && device.best() != nullptr) json["speedup"] = plan_.cpu->total / device.best()->total;
    if (device.break_even)
      json["break_even"] = {{"size", *device.break_even},
                            {"bytes", answer_.family(*device.break_even).bytes()},
                            {"flops", answer_.family(*device.break_even).flops}};
    if (device.reuses) json["reuses"] = *device.reuses;
    for (const auto& [mode, seconds] : device.link_seconds) {
      if (answer_.per_second) json["link_share"][mode] = seconds * *answer_.per_second;
    }
    if (const auto& size = device.launch_size) {
      const auto work = [](const Job& job) { return Json{{"bytes", job.moved_bytes()}, {"flops", job.flops}}; };
      json["share_of_peak"] = size->share_of_peak;
      json["batch"] = {{"jobs", size->batch}, {"seconds_each", size->seconds_each}};
      json["chunk"] = {
          {"least", work(size->least)}, {"most", work(size->most)}, {"fewest_launches", size->fewest_launches}};
    }
    if (device.real_runs)
      json["real_runs"] = {{"least", device.real_runs->first}, {"most", device.real_runs->second}};
    json["remarks"] = device.remarks;
    return json;
  }

  std::string break_even_text(const DeviceBounds& device) const {
    if (!device.break_even)
      return "There is no break-even size: the CPU also wins on the largest such job that the device holds.";
    const Job even = answer_.family(*device.break_even);
    const std::string counts =
        fmt::format("{} and {}", size_text(even.bytes()), format_quantity(even.flops, unit::operations));
    return fmt::format("The break-even size is {}; larger jobs of this kind favour the device.",
                       answer_.is_preset
                           ? fmt::format("about --size {:.0f} ({})", std::ceil(*device.break_even), counts)
                           : counts);
  }

  std::vector<std::string> sentences_on(const DeviceBounds& device) const {
    std::vector<std::string> sentences;
    const Bound* best = device.best();
    if (best != nullptr && plan_.cpu) {
      const double speedup = plan_.cpu->total / best->total;
      sentences.push_back(fmt::format(
          "The {} bound is {} times better. The device's best way is {}, limited by {}.",
          speedup > 1 ? "device's" : "CPU's", format_quantity(std::max(speedup, 1 / speedup), unit::number),
          way_of(*best), best->limit == "copy" ? "the copies" : best->limit));
      sentences.push_back(break_even_text(device));
      sentences.push_back(reuse_text(device.reuses));
    }
    if (best != nullptr && device.launch_size)
      append(sentences, sentences_on_size(*device.launch_size, plan_.job, *best));
    const auto in_place = std::ranges::find(device.bounds, "in_place", &Bound::mode);
    if (in_place != device.bounds.end()) sentences.push_back(sharing_text(device, *in_place));
    if (best != nullptr && answer_.per_second) {
      std::vector<std::string> shares;
      for (const auto& [mode, seconds] : device.link_seconds)
        shares.push_back(share_text(seconds * *answer_.per_second) + " from " + mode + " memory");
      sentences.push_back(
          fmt::format("At {:g} a second the copies take this share of the link: {}. The device {} keep up; its "
                      "limit is {:.4g} a second.",
                      *answer_.per_second, join(shares, ", "),
                      best->total * *answer_.per_second <= 1 ? "can" : "cannot", 1 / best->total));
    }
    if (device.real_runs)
      sentences.push_back(fmt::format("Plain test jobs on this device took {:.2f} to {:.2f} times their bounds.",
                                      device.real_runs->first, device.real_runs->second));
    append(sentences, device.remarks);
    return sentences;
  }

  const OffloadAnswer& answer_;
  const Offload& plan_;
};

}  // namespace

Document offload_document(const OffloadAnswer& answer) { return OffloadWriter(answer).document(); }
Json offload_json(const OffloadAnswer& answer) { return OffloadWriter(answer).json(); }

}  // namespace hwlimits
