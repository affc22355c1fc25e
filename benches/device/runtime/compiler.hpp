// Compiles a kernel at run time. NVRTC and hipRTC, and the calls that load and launch their code, differ only in
// their names. Both are found at run time, since a machine with a driver need not have them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "machine/library.hpp"

namespace hwlimits {

struct CompilerNames {
  const char* title;
  std::vector<std::string> files;
  const char* prefix;
  /// What the call that fetches the machine code is named after.
  const char* code;
  std::string option;
  /// The library that loads the code, the prefix of its calls, and its call that launches.
  std::string loader;
  const char* loader_prefix;
  const char* launch;
};

class Compiler {
 public:
  /// Throws Skip where it is not installed.
  explicit Compiler(CompilerNames names);

  /// For the current card.
  std::unique_ptr<Kernel> compile(const std::string& name, const std::string& source) const;
  /// For a kernel that came from compile().
  static void launch(const Kernel& kernel, Shape shape, void** arguments, void* stream);

 private:
  std::string machine_code_of(const std::string& source) const;

  CompilerNames names_;
  Library compiler_;
  Library loader_;
};

}  // namespace hwlimits
