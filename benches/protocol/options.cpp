#include "protocol/options.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace hwlimits {

std::vector<std::string> Options::flags() const {
  std::vector<std::string> words{"--dir=" + directory};
  if (effort == Effort::verify) words.emplace_back("--verify");
  if (effort == Effort::quick) words.emplace_back("--quick");
  if (effort == Effort::full) words.emplace_back("--full");
  if (max_memory) words.push_back(fmt::format("--max-memory={}", *max_memory));
  for (const auto& device : devices) words.push_back("--device=" + device);
  if (gpu_memory_peak) words.push_back(fmt::format("--gpu-memory-peak={}B/s", *gpu_memory_peak));
  if (shared_size) words.push_back(fmt::format("--shared-size={}", *shared_size));
  if (budget) words.push_back(fmt::format("--budget={}s", *budget));
  if (sustain) words.push_back(fmt::format("--sustain={}s", *sustain));
  if (pass > 0) words.push_back(fmt::format("--pass={}", pass));
  for (const auto& one : notes) words.push_back("--note=" + one);
  if (scratch) words.push_back(fmt::format("--scratch={}", *scratch));
  if (turns) words.push_back(fmt::format("--turns={}", *turns));
  if (sleep_in_waits) words.emplace_back("--sleep-in-waits");
  return words;
}

void Options::declare_users_flags(CommandLine& line, const char* folder_help) {
  line.value("--dir", "DIR", folder_help, directory);
  line.repeated("--device", "ID", "A device such as cuda:0; repeat it for several", devices);
  line.on_value(
      "--max-memory", "SIZE", "The most host memory to use, such as 2GiB", [this](const std::string& text) {
        max_memory = static_cast<Bytes>(std::min(parse_flag("--max-memory", text, unit::bytes, 64 * MiB), 1e18));
      });
  line.quantity("--gpu-memory-peak", "RATE", "The card's rated bandwidth, where its driver has it wrong",
                unit::bandwidth, 1e6, gpu_memory_peak);
  line.on_value("--sustain", "TIME", "Also hold full load for this long, such as 60s, to show throttling",
                [this](const std::string& text) {
                  sustain = parse_flag("--sustain", text, unit::seconds, 1);
                  if (*sustain > 24 * 3600) throw BadInput("--sustain: {} is too long; give at most 24h", text);
                });
}

std::pair<Flag, Flag> Options::declare_effort(CommandLine& line) {
  return {line.on_flag("--quick", "Fewer and shorter samples", [this] { effort = Effort::quick; }),
          line.on_flag("--full", "More samples and finer sweeps", [this] { effort = Effort::full; })};
}

Flag Options::declare_shared_size(CommandLine& line) {
  return line.on_value(
      "--shared-size", "SIZE", "The most to keep on the shared file system; by default 4 GiB a node, up to 1 TiB",
      [this](const std::string& text) {
        shared_size = static_cast<Bytes>(std::min(parse_flag("--shared-size", text, unit::bytes, MiB), 1e18));
      });
}

void Options::declare_binarys_flags(CommandLine& line) {
  const auto whole = [](const char* flag, const std::string& text) {
    return static_cast<int>(std::min(parse_flag(flag, text, unit::number, 1), 1e9));
  };
  line.on_flag("--verify", "Check the GPU kernels on tiny inputs, with no figures",
               [this] { effort = Effort::verify; });
  declare_effort(line);
  declare_users_flags(line, "A folder on the disk to measure; by default this one");
  declare_shared_size(line);
  line.quantity("--budget", "TIME", "Past this time, take only six samples a figure", unit::seconds, 0, budget);
  line.on_value("--pass", "N", "Which of a run's passes this is",
                [=, this](const std::string& text) { pass = whole("--pass", text); });
  line.on_value("--scratch", "FD", "An open scratch file",
                [=, this](const std::string& text) { scratch = whole("--scratch", text); });
  line.on_value("--turns", "FD", "An open file through which several cards take turns",
                [=, this](const std::string& text) { turns = whole("--turns", text); });
  line.flag("--sleep-in-waits", "Leave the CPU to others while the card works", sleep_in_waits);
  line.repeated("--note", "KEY=VALUE", "What an earlier pass chose", notes);
}

std::optional<std::string> Options::note(const std::string& key) const {
  const auto last = std::find_if(notes.rbegin(), notes.rend(),
                                 [&](const std::string& one) { return one.starts_with(key + "="); });
  return last != notes.rend() ? std::optional(last->substr(key.size() + 1)) : std::nullopt;
}

}  // namespace hwlimits
