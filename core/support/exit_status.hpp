// docs/commands.md says what each means.
#pragma once

namespace hwlimits::exit_status {

inline constexpr int done = 0;
inline constexpr int verdict_is_no = 1;
inline constexpr int bad_input = 2;
inline constexpr int no_verdict = 3;
inline constexpr int broken = 4;
inline constexpr int signal_base = 128;

}  // namespace hwlimits::exit_status
