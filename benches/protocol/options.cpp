#include "protocol/options.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace hwlimits {
double parse_flag(const char* flag, const std::string& text, const char* base_unit, double least) {
  try {
    const double value = parse_quantity(text, base_unit);
    if (value < least) throw BadInput("{} is too small; give at least {}", text, format_quantity(least, base_unit));
    return value;
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", flag, error.what());
  }
}

std::vector<std::string> take_values(std::vector<std::string>& words, const std::string& name) {
  std::vector<std::string> values;
  for (auto word = words.begin(); word != words.end();) {
    if (word->starts_with(name + "=")) {
      values.push_back(word->substr(name.size() + 1));
      word = words.erase(word);
    } else if (*word == name) {
      if (word + 1 == words.end()) throw BadInput("{} needs a value", name);
      values.push_back(*(word + 1));
      word = words.erase(word, word + 2);
    } else {
      ++word;
    }
  }
  return values;
}

Bytes parse_max_memory(const std::string& text) {
  return static_cast<Bytes>(std::min(parse_flag("--max-memory", text, unit::bytes, 64 * MiB), 1e18));
}

double parse_memory_peak(const std::string& text) {
  return parse_flag("--gpu-memory-peak", text, unit::bandwidth, 1e6);
}

double parse_sustain(const std::string& text) {
  const double seconds = parse_flag("--sustain", text, unit::seconds, 1);
  if (seconds > 24 * 3600) throw BadInput("--sustain: {} is too long; give at most 24h", text);
  return seconds;
}

std::vector<std::string> Options::flags() const {
  std::vector<std::string> words{"--dir=" + directory};
  if (effort == Effort::verify) words.emplace_back("--verify");
  if (effort == Effort::quick) words.emplace_back("--quick");
  if (effort == Effort::full) words.emplace_back("--full");
  if (max_memory) words.push_back(fmt::format("--max-memory={}", *max_memory));
  for (const auto& device : devices) words.push_back("--device=" + device);
  if (gpu_memory_peak) words.push_back(fmt::format("--gpu-memory-peak={}B/s", *gpu_memory_peak));
  if (budget) words.push_back(fmt::format("--budget={}s", *budget));
  if (sustain) words.push_back(fmt::format("--sustain={}s", *sustain));
  if (pass > 0) words.push_back(fmt::format("--pass={}", pass));
  for (const auto& [key, note] : notes) words.push_back(fmt::format("--note={}={}", key, note));
  if (scratch) words.push_back(fmt::format("--scratch={}", *scratch));
  return words;
}

Options Options::take_from(std::vector<std::string>& words) {
  Options options;
  for (const auto& text : take_values(words, "--dir")) options.directory = text;
  for (const auto& text : take_values(words, "--max-memory")) options.max_memory = parse_max_memory(text);
  for (const auto& text : take_values(words, "--gpu-memory-peak"))
    options.gpu_memory_peak = parse_memory_peak(text);
  for (const auto& text : take_values(words, "--budget"))
    options.budget = parse_flag("--budget", text, unit::seconds, 0);
  for (const auto& text : take_values(words, "--sustain")) options.sustain = parse_sustain(text);
  const auto whole = [](const char* flag, const std::string& text) {
    return static_cast<int>(std::min(parse_flag(flag, text, unit::number, 1), 1e9));
  };
  for (const auto& text : take_values(words, "--pass")) options.pass = whole("--pass", text);
  for (const auto& text : take_values(words, "--scratch")) options.scratch = whole("--scratch", text);
  for (const auto& text : take_values(words, "--note"))
    options.notes[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  options.devices = take_values(words, "--device");
  if (std::erase(words, "--verify") > 0) options.effort = Effort::verify;
  if (std::erase(words, "--quick") > 0) options.effort = Effort::quick;
  if (std::erase(words, "--full") > 0) options.effort = Effort::full;
  return options;
}

}  // namespace hwlimits
