// What a fio job was asked to do.
#pragma once

#include <optional>

#include "result/json.hpp"

namespace hwlimits {

/// Each answer is absent, or empty, where the log does not state it.
class FioOptions {
 public:
  /// The job's own options over the global ones.
  FioOptions(const Json& root, const Json& job);

  /// Those that hold for every job section of a group, which shows only the last section's own options.
  FioOptions of_whole_group() const;

  /// Whether fio printed options at all, so that its defaults hold for the others.
  bool are_listed() const { return are_listed_; }
  /// In lower case. `names` has bars between an option's spellings.
  std::string text(const char* names) const;
  std::optional<std::int64_t> count(const char* name) const;
  /// A flag may have no value.
  bool is_on(const char* names) const;
  /// In bytes; zero for a mix of sizes.
  std::optional<double> block() const;

  /// Whether its engine makes one call at a time, whatever the queue depth.
  bool is_synchronous() const;
  /// Whether one disk answers, at its own pace: no page cache, no rate limit and no flushes.
  bool loads_one_disk() const;
  /// Whether they are all in sequence, or all drawn evenly at random, as `rw` says.
  bool has_plain_offsets() const;

 private:
  bool is_direct() const;

  Json global_;
  Json all_;
  Json own_;
  bool are_listed_;
};

}  // namespace hwlimits
