// What a run of nccl-tests or rccl-tests means, whether it comes as text or as JSON.
#pragma once

#include "importers/nccl_table.hpp"

namespace hwlimits {

/// A line of the list of devices.
struct NcclRank {
  std::int64_t number = 0;
  std::string group;
  std::string host;
  std::int64_t device = 0;
  /// Such as "0000:1b:00". Older versions print only the bus, as "0x1b".
  std::string address;
  std::string card;
};

struct NcclRun {
  std::vector<NcclRank> ranks;
  /// Each entry of `ranks` stands for so many, with the numbers that follow its own.
  std::int64_t ranks_an_entry = 1;
  NcclTable table{};
  /// The program as the run itself names it, which older versions do not.
  std::string title{};
  /// Such as "all_reduce_perf", from the title or from the command.
  std::string program{};
};

/// `lines` give the place for messages.
void add_nccl_run(const NcclRun& run, const Log& lines, LogContents& contents);

}  // namespace hwlimits
