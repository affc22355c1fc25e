// All the machine's processes and their threads, which Windows gives in one call and without rights.
#pragma once

#include <vector>

#include "machine/process_tree.hpp"
#include "machine/windows/win32.hpp"

namespace hwlimits {

struct ListedThread {
  ThreadUse use;
  /// It wants a CPU, and has none.
  bool is_ready = false;
};

struct ListedProcess {
  int id = 0;
  int parent = 0;
  double hard_faults = 0;
  std::vector<ListedThread> threads{};
};

std::vector<ListedProcess> list_processes();

struct LoadedLibrary {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::string path;
};

/// With its program's own file.
std::vector<LoadedLibrary> libraries_of(HANDLE process);

}  // namespace hwlimits
