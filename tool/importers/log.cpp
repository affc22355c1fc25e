#include "importers/log.hpp"

#include <charconv>
#include <cmath>
#include <deque>

#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

constexpr const char* decimal_digits = "0123456789";

/// Without colour codes, and with one space for each run of blanks and control characters.
std::string tidied(std::string_view line) {
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\x1b' && i + 1 < line.size() && line[i + 1] == '[') {
      i = std::min(line.find_first_not_of("0123456789;?", i + 2), line.size());
    } else if (static_cast<unsigned char>(line[i]) > ' ') {
      plain += line[i];
    } else if (!plain.empty() && plain.back() != ' ') {
      plain += ' ';
    }
  }
  if (plain.ends_with(' ')) plain.pop_back();
  return plain;
}

/// Kubernetes and CI services write "2024-05-01T12:00:00.123Z " before a line. Then srun --label writes "0: ",
/// Hydra "[0] " and Open MPI "[1,0]<stdout>:".
std::string_view without_prefixes(std::string_view line) {
  static const Pattern prefixes(R"((?:\d{4}-[-\d]{5}T[-\d:.Z+]{9,40}(?: |$))?)"
                                R"((?:\[[^\]]{0,70}\]<std(?:out|err)>:|(?:\[\d{1,20}\]|\d{1,20}:)(?= |$))? ?)");
  return prefixes.skip(line);
}

constexpr const char* after_failure = "find the cause, and run the tool again";

bool reads_like_error(std::string_view line) {
  const std::string start = lower_case(line.substr(0, 300));
  // Headers, keys of JSON, checks that passed and NCCL's diary have such words too.
  const bool is_harmless = (start.find_first_of("#\"{<") == 0 && !start.starts_with("# error:")) ||
                           mentions(start, "avg error|nccl info|, error=|passed|tests completed and failed");
  return !is_harmless &&
         mentions(start,
                  "error|failure|failed|fatal|abort|assert|segmentation fault|illegal instruction|killed|"
                  "cancelled|bad termination|on signal|out of memory|not found|no such file|unable to|cannot ");
}

}  // namespace

struct Log::File {
  struct Line {
    std::uint32_t start;
    std::uint32_t length;
    std::uint32_t number;
  };

  /// A bare CR ends a line too, as after a progress bar.
  void add(std::string_view line, std::uint32_t number) {
    while (!line.empty()) {
      const std::size_t end = std::min(line.find('\r'), line.size());
      const std::string tidy = tidied(line.substr(0, end));
      const std::string_view bare = without_prefixes(tidy);
      if (!bare.empty())
        lines.push_back({static_cast<std::uint32_t>(text.size()), static_cast<std::uint32_t>(bare.size()), number});
      text += bare;
      line.remove_prefix(std::min(end + 1, line.size()));
    }
  }

  std::string source;
  std::string text;
  std::deque<Line> lines;
  bool has_last_line_end = true;
};

Log::Log(const std::string& text, std::string source) {
  // Files that were joined have a byte-order mark each.
  const std::string plain = with_plain_spaces(replaced(text, "\uFEFF", ""));
  const auto file = std::make_shared<File>();
  file->source = std::move(source);
  const char line_end = contains(plain, '\n') ? '\n' : '\r';
  std::uint32_t number = 0;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::size_t end = std::min(rest.find(line_end), rest.size());
    const std::size_t before = file->lines.size();
    file->add(rest.substr(0, end), ++number);
    if (file->lines.size() > before) file->has_last_line_end = end < rest.size();
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  end_ = file->lines.size();
  file_ = file;
}

Log Log::slice(std::size_t from, std::size_t to) const {
  Log part = *this;
  part.end_ = first_ + std::min(to, size());
  part.first_ = std::min(first_ + from, part.end_);
  return part;
}

Log Log::preamble(std::size_t count) const {
  Log part = *this;
  part.end_ = first_;
  part.first_ = first_ - std::min(count, first_);
  return part;
}

std::string_view Log::line(std::size_t index) const {
  if (index >= size()) return {};
  const File::Line& found = file_->lines[first_ + index];
  return {file_->text.data() + found.start, found.length};
}

std::string Log::after(std::size_t index, std::string_view key) const {
  return has(index, key) ? trim(line(index).substr(line(index).find(key) + key.size())) : "";
}

std::vector<std::string> Log::words(std::size_t index) const { return split(line(index), ' '); }

std::optional<std::size_t> Log::find(std::string_view part, std::size_t from) const {
  for (std::size_t at = from; at < size(); ++at) {
    if (has(at, part)) return at;
  }
  return {};
}

bool Log::ends_file(std::size_t index) const { return first_ + index + 1 >= file_->lines.size(); }

bool Log::stops_within(std::size_t index) const { return ends_file(index) && !file_->has_last_line_end; }

std::string Log::origin(std::size_t index) const {
  const std::size_t at = std::min(first_ + index + 1, end_);
  return fmt::format("{}:{}", file_->source, at == 0 ? 1 : file_->lines[at - 1].number);
}

double Log::number(std::size_t index, std::string_view word) const {
  const auto value = number_of(word);
  if (!value) garbled(index, fmt::format(R"("{}" is not a number)", shortened(std::string(word), 40)));
  return *value;
}

double Log::decimal(std::size_t index, std::string_view word, std::size_t decimals) const {
  const double value = number(index, word);
  if (decimals_of(word) < decimals) garbled(index, shortened(std::string(word), 40) + " lacks its decimals");
  return value;
}

std::string Log::quoted_error(std::size_t index) const {
  constexpr std::size_t near = 200;
  std::size_t at = reads_like_error(line(index)) ? index : index - std::min(index, near);
  const std::size_t end = std::min(size(), index + near);
  while (at < end && !reads_like_error(line(at))) ++at;
  return at < end ? fmt::format(R"(; the log says "{}")", shortened(std::string(line(at)), 200)) : "";
}

void Log::fail(std::size_t index, const std::string& message) const {
  throw BadInput("{}: {}", origin(index), message);
}

void Log::garbled(std::size_t index, const std::string& what) const {
  if (stops_within(index)) cut_off(index, "the last line is not whole");
  throw Damage(origin(index) + ": garbled: " + what, "restore the log or run the tool again", false);
}

void Log::cut_off(std::size_t index, const std::string& what) const {
  const std::string error = quoted_error(index);
  throw Damage(origin(index) + ": cut off: " + what + error, error.empty() ? "copy the whole log" : after_failure,
               true);
}

void Log::failed_test(std::size_t index, const std::string& what) const {
  throw Damage(origin(index) + ": " + what + quoted_error(index), after_failure, false);
}

std::optional<double> number_of(std::string_view word) {
  double value = 0;
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool whole = parsed.ec == std::errc() && parsed.ptr == word.data() + word.size();
  return whole && value >= 0 && value < 1e30 && (value == 0 || value > 1e-30) ? std::optional(value) : std::nullopt;
}

std::optional<double> first_number(std::string_view text) {
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  return number_of(text.substr(0, parsed.ptr - text.data()));
}

bool is_integer(std::string_view word) {
  return !word.empty() && word.find_first_not_of(decimal_digits) == std::string_view::npos;
}

std::size_t decimals_of(std::string_view word) {
  const std::string_view mantissa = word.substr(0, word.find_first_of("eE"));
  const std::size_t point = mantissa.find('.');
  return point == std::string_view::npos ? 0 : mantissa.size() - point - 1;
}

double precision_of(std::string_view word) {
  const std::size_t mark = word.find_first_of("eE");
  const std::string exponent = mark == std::string_view::npos ? "0" : std::string(word.substr(mark + 1));
  const auto power = static_cast<double>(leading_integer(replaced(exponent, "+", "")).value_or(0));
  return std::pow(10, power - static_cast<double>(decimals_of(word)));
}

bool mentions(std::string_view text, std::string_view parts) {
  while (!parts.empty()) {
    const std::size_t end = std::min(parts.find('|'), parts.size());
    if (text.find(parts.substr(0, end)) != std::string_view::npos) return true;
    parts.remove_prefix(std::min(end + 1, parts.size()));
  }
  return false;
}

}  // namespace hwlimits
