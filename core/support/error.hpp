#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace hwlimits {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The user can mend it: a flag, a path or a file. Exit status 2.
struct BadInput : Error {
  using Error::Error;
};

/// This machine cannot give the figure. Not a fault.
struct Skip : Error {
  using Error::Error;
};

}  // namespace hwlimits
