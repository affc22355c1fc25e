#pragma once

#include "machine/files.hpp"

namespace hwlimits {

/// Tells other runs on this machine, whoever started them, that this one is measuring. It is a shared lock on one
/// byte of /dev/null: there is no file to leave behind or to meet in a shared home, and it ends with the process.
class Presence {
 public:
  Presence();
  bool has_company() const;

 private:
  Descriptor file_;
};

}  // namespace hwlimits
