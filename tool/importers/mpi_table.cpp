#include "importers/mpi_table.hpp"

namespace hwlimits {

MpiNames ping_pong_names(Buffers buffers) {
  if (buffers == Buffers::on_device) return {"mpi.gpu.latency", "mpi.gpu.ping_pong"};
  return buffers == Buffers::on_host ? MpiNames{"mpi.latency", "mpi.latency"} : MpiNames{};
}

MpiNames stream_names(Buffers buffers) {
  if (buffers == Buffers::on_device) return {"mpi.gpu.bandwidth", "mpi.gpu.stream"};
  return buffers == Buffers::on_host ? MpiNames{"mpi.bandwidth", "mpi.bandwidth"} : MpiNames{};
}

MpiNames duplex_names(Buffers buffers) {
  return buffers == Buffers::on_host ? MpiNames{"mpi.duplex", "mpi.duplex"} : MpiNames{};
}

MpiNames allreduce_names(Buffers buffers) {
  return buffers == Buffers::on_host ? MpiNames{"mpi.allreduce.latency", "mpi.allreduce"} : MpiNames{};
}

bool is_row(const std::vector<std::string>& words) {
  if (words.empty() || !is_digit(words[0][0]) || mentions(words[0], ":|/|-")) return false;
  if (words.size() == 1) return true;
  return is_integer(words[0]) ? words.size() == 2 || is_digit(words[1][0]) || number_of(words.back())
                              : number_of(words.back()).has_value();
}

Reading& add_latency(LogContents& contents, const char* tool, const std::string& name, const Rows& rows,
                     const MpiNames& ours) {
  auto row = std::find_if(rows.begin(), rows.end(), [](const auto& one) { return one.first == 8; });
  const bool has_small = row != rows.end();
  // A collective of no bytes returns at once.
  if (!has_small) row = rows.begin() + (rows.size() > 1 && rows.front().first == 0 ? 1 : 0);
  Reading& reading = contents.add(tool, name, unit::seconds, row->second, "mean");
  reading.metric.conditions["size"] = row->first;
  reading.curve = size_curve(unit::seconds, rows);
  reading.curve->id = CurveId::stored(ours.curve);
  if (has_small) reading.same_as = ours.metric;
  return reading;
}

Reading& add_peak(LogContents& contents, const char* tool, const std::string& name, const Rows& rows,
                  const MpiNames& ours) {
  const auto peak =
      std::max_element(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  Reading& reading = contents.add(tool, name, unit::bandwidth, peak->second, "mean");
  reading.details["size"] = peak->first;
  reading.curve = size_curve(unit::bandwidth, rows);
  reading.curve->id = CurveId::stored(ours.curve);
  // A run that stops at small sizes has not seen the peak.
  if (rows.back().first < MiB || peak->second == 0) return reading;
  reading.same_as = ours.metric;
  // Both tools go on to 4 MiB unless told otherwise, and print no last line, so a shorter table may be cut off.
  if (rows.back().first < 4 * MiB && may_still_rise(rows)) reading.details["lower_bound"] = true;
  return reading;
}

}  // namespace hwlimits
