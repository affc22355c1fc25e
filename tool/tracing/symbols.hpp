// The names of a file's functions, and its source lines.
#pragma once

#include <memory>
#include <string>

#include "tracing/instruction.hpp"

namespace hwlimits::tracing {

/// Places are offsets in the file, and on Windows in its image.
class Symbols {
 public:
  /// A file that cannot be read has no names.
  explicit Symbols(const std::string& path);
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols();

  /// A function without a name is called by its address, such as "0x11a0". Empty where not even that is known.
  std::string function_at(Address offset);
  /// Such as "solver.c:41"; empty without debug information.
  std::string line_at(Address offset);

 private:
  struct File;
  std::unique_ptr<File> file_;
};

}  // namespace hwlimits::tracing
