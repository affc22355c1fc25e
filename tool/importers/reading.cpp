#include "importers/reading.hpp"

#include <charconv>
#include <cmath>

#include "support/unicode.hpp"

namespace hwlimits {
namespace {

std::string without_colours(const std::string& text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\x1b' && i + 1 < text.size() && text[i + 1] == '[') {
      i = std::min(text.find_first_not_of("0123456789;", i + 2), text.size());
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string_view trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

/// srun --label writes "0: ", Hydra "[0] " and Open MPI "[1,0]<stdout>:".
std::string_view without_rank(std::string_view line) {
  if (const auto tag = line.substr(0, 80).find("]<stdout>:");
      line.starts_with('[') && tag != std::string_view::npos)
    return line.substr(tag + 10);
  const bool bracketed = line.starts_with('[');
  const auto end = line.find_first_not_of("0123456789", bracketed ? 1 : 0);
  const bool is_rank = end != std::string_view::npos && end > (bracketed ? 1 : 0) &&
                       line[end] == (bracketed ? ']' : ':') && (end + 1 == line.size() || line[end + 1] == ' ');
  return is_rank ? line.substr(end + 1) : line;
}

}  // namespace

Log::Log(const std::string& text, std::string source)
    : source(std::move(source)), text_(with_plain_spaces(without_colours(text))), lines_(lines_of(text_)) {
  for (auto& line : lines_) line = trimmed(without_rank(trimmed(line)));
}

std::string Log::after(std::size_t index, std::string_view key) const {
  return has(index, key) ? trim(line(index).substr(line(index).find(key) + key.size())) : "";
}

std::vector<std::string> Log::words(std::size_t index) const {
  return split(replaced(std::string(line(index)), "\t", " "), ' ');
}

double Log::number(std::size_t index, std::string_view word) const {
  const auto value = number_of(word);
  if (!value) garbled(index, fmt::format(R"("{}" is not a number)", shortened(std::string(word), 40)));
  return *value;
}

void Log::fail(std::size_t index, const std::string& message) const {
  throw BadInput("{}:{}: {}", source, std::min(index + 1, std::max<std::size_t>(1, size())), message);
}

void Log::garbled(std::size_t index, const std::string& what) const {
  fail(index, "garbled: " + what + "; restore the log or run the tool again");
}
void Log::cut_off(std::size_t index, const std::string& what) const {
  fail(index, "cut off: " + what + "; copy the whole log");
}

Reading& LogContents::add(const std::string& tool, const std::string& name, const char* base_unit, double value,
                          const char* statistic, const std::string& on) {
  const bool is_time = std::string_view(base_unit) == unit::seconds;
  return readings.emplace_back(Reading{{.id = slug(tool) + "." + name,
                                        .on = on,
                                        .figure = {.value = value, .statistic = statistic},
                                        .unit = base_unit,
                                        .better = is_time ? Better::lower : Better::higher,
                                        .benchmark = slug(tool),
                                        .conditions = {{"imported_from", tool}}}});
}

void LogContents::add_gpu(const std::string& place, const std::string& name) {
  if (!name.empty()) facts.push_back({"gpu.name", place, name});
}

std::string slug(std::string_view name) {
  std::string plain = lower_case(name.substr(0, 200));
  std::replace_if(
      plain.begin(), plain.end(), [](char letter) { return !is_digit(letter) && (letter < 'a' || letter > 'z'); },
      ' ');
  const std::string joined = join(split(plain, ' '), "_");
  return joined.empty() ? "unnamed" : joined;
}

std::optional<double> number_of(std::string_view word) {
  double value = 0;
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool whole = parsed.ec == std::errc() && parsed.ptr == word.data() + word.size();
  return whole && value >= 0 && value < 1e30 && (value == 0 || value > 1e-30) ? std::optional(value) : std::nullopt;
}

Curve size_curve(const char* base_unit, const std::vector<std::pair<double, double>>& points) {
  Curve curve{.id = {}, .x_unit = unit::bytes, .unit = base_unit};
  for (const auto& [size, value] : points) {
    if (value > 0) curve.points.push_back({size, {.value = value}});
  }
  return curve;
}

std::string gpu_at(std::size_t index) { return fmt::format("cuda:{}", index); }

std::optional<std::string> read_device(const Log& log, std::size_t at, LogContents& contents) {
  const auto index = log.line(at).starts_with("Device ") ? leading_integer(log.after(at, "Device ")) : std::nullopt;
  if (!index || *index < 0 || !log.has(at, ": ")) return {};
  const std::string name = log.after(at, ": ");
  contents.add_gpu(gpu_at(*index), name.substr(0, name.rfind(" (0")));
  return gpu_at(*index);
}

}  // namespace hwlimits
