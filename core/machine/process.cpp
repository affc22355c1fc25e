// What is the same on every system.
#include "machine/process.hpp"

#include <algorithm>
#include <thread>

#include "machine/clock.hpp"
#include "support/text.hpp"

namespace hwlimits {

std::string Outcome::describe() const {
  const std::string end = timed_out ? "did not finish in time and was stopped" : ending();
  auto lines = split(errors, '\n');
  // A crash report ends in a stack, and names the signal at its start.
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (lines[i].ends_with("*** Process received signal ***")) return end + ": " + lines[i + 1];
  }
  // Slurm only remarks on the end of what it started.
  const auto is_slurms = [](const std::string& line) {
    return line.starts_with("srun: ") || line.starts_with("slurmstepd");
  };
  if (!std::ranges::all_of(lines, is_slurms)) std::erase_if(lines, is_slurms);
  // MPI's launchers frame their complaints in rules, and follow them with remarks on the exit.
  const auto is_rule = [](const std::string& line) { return line.starts_with("--------"); };
  if (const auto rule = std::find_if(lines.begin(), lines.end(), is_rule); rule != lines.end()) {
    if (rule == lines.begin())
      return end + ": " + join({rule + 1, std::find_if(rule + 1, lines.end(), is_rule)}, " ").substr(0, 300);
    lines.erase(rule, lines.end());
  }
  return end + (lines.empty() ? "" : ": " + lines.back());
}

std::vector<std::string> Child::take_lines(double wait_seconds) {
  collect_output(wait_seconds);
  const std::size_t whole = outcome_.output.rfind('\n') + 1;
  auto lines = split(std::string_view(outcome_.output).substr(0, whole), '\n');
  outcome_.output.erase(0, whole);
  return lines;
}

bool Child::wait_for_output(const std::string& text, double timeout_seconds) {
  const double deadline = now_seconds() + timeout_seconds;
  while (outcome_.output.find(text) == std::string::npos) {
    if (!is_printing() || now_seconds() > deadline) return false;
    collect_output();
  }
  return true;
}

Outcome Child::finish(double timeout_seconds, const std::function<void()>& tick) {
  const double deadline = now_seconds() + timeout_seconds;
  while (running() && stop_signal() == 0 && !outcome_.timed_out) {
    collect_output();
    if (tick && is_printing()) tick();
    outcome_.timed_out = now_seconds() > deadline && running();
  }
  reap();
  collect_output();
  return outcome_;
}

void sleep_for(double seconds) {
  for (const double end = now_seconds() + seconds; stop_signal() == 0 && now_seconds() < end;)
    std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(end - now_seconds(), 0.0, 0.1)));
}

}  // namespace hwlimits
