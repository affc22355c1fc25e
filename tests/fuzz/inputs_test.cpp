#include <gtest/gtest.h>

#include "fuzz/readers.hpp"
#include "machine/files.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

/// The fuzzer's seeds, and the inputs with which it found a fault. A name says whether the text is to be refused.
TEST(Readers, ReadOrRefuseEachKeptInput) {
  for (const auto& [name, read] : readers()) {
    const auto files = list_folder(Path(HWLIMITS_FUZZ_INPUTS) / name);
    EXPECT_FALSE(files.empty()) << name;
    for (const auto& file : files) {
      SCOPED_TRACE(file.string());
      bool refused = false;
      try {
        read(read_user_file(file, MiB));
      } catch (const BadInput&) {
        refused = true;
      }
      EXPECT_EQ(refused, file.filename().string().starts_with("refused-"));
    }
  }
}

}  // namespace
}  // namespace hwlimits
