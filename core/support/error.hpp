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

/// A kernel's output was checked, and is wrong. That is a fault of the hardware, where other errors may not be.
struct WrongOutput : Error {
  using Error::Error;
};

/// This machine cannot give the figure. Not a fault.
struct Skip : Error {
  using Error::Error;
};

}  // namespace hwlimits
