// libFuzzer's entry. HWLIMITS_FUZZ names the reader.
#include "fuzz/readers.hpp"
#include "machine/files.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto read = hwlimits::readers().at(hwlimits::environment("HWLIMITS_FUZZ"));
  try {
    // Files reach the readers as valid UTF-8.
    read(hwlimits::valid_utf8({data, size}));
  } catch (const hwlimits::BadInput&) {
    return 0;
  }
  return 0;
}
