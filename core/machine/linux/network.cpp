#include "machine/network.hpp"

#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {

std::map<std::string, Bytes> bytes_sent_by_port() {
  std::map<std::string, Bytes> sent;
  constexpr std::size_t sent_column = 8;
  for (const auto& line : split(read_setting(system_path("/proc/net/dev")), '\n')) {
    const auto colon = line.find(':');
    if (colon == std::string::npos) continue;
    const auto counts = split(line.substr(colon + 1), ' ');
    if (counts.size() > sent_column)
      sent["TCP over " + line.substr(0, colon)] = leading_integer(counts[sent_column]).value_or(0);
  }
  for (const auto& adapter : list_folder(system_path("/sys/class/infiniband"))) {
    for (const auto& port : list_folder(adapter / "ports")) {
      // InfiniBand counts four-byte words.
      sent["RDMA over " + adapter.filename().string()] +=
          4 * leading_integer(read_setting(port / "counters/port_xmit_data")).value_or(0) +
          leading_integer(read_setting(port / "hw_counters/tx_bytes")).value_or(0);
    }
  }
  return sent;
}

}  // namespace hwlimits
