#include "cli/screen.hpp"

#include <iostream>

#include "machine/process.hpp"
#include "machine/streams.hpp"

namespace hwlimits {

Style style_of(std::FILE* stream, std::size_t widest) {
  return {is_terminal(fileno(stream)) && environment("NO_COLOR").empty(),
          std::clamp<std::size_t>(terminal_width(fileno(stream), Style().width), 40, widest)};
}

Screen::Screen(std::initializer_list<std::optional<Path>> outputs) {
  for (const auto& output : outputs) is_moved_ = is_moved_ || (output && is_standard_output(*output));
}

void Screen::print(const std::string& text) const { (is_moved_ ? std::cerr : std::cout) << text << std::flush; }

void Screen::print_copy(const std::string& text) const {
  if (!is_moved_) print(text);
}

}  // namespace hwlimits
