#include "workloads/burn.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "machine/limits.hpp"

namespace hwlimits {
namespace {

constexpr std::uint32_t burn_steps = 1U << 15U;
constexpr int burn_problems = 15;

/// The words of one block on one visit: they start at `next`, and rise by `step`.
struct BlockPattern {
  explicit BlockPattern(std::uint64_t visit) : next(mixed(2 * visit + 1)), step(mixed(2 * visit + 2) | 1U) {}

  static std::uint64_t mixed(std::uint64_t number) {
    number *= 0x9E3779B97F4A7C15;
    return (number ^ (number >> 29U)) * 0xBF58476D1CE4E5B9;
  }

  std::uint64_t next;
  std::uint64_t step;
};

}  // namespace

PatternedMemory::PatternedMemory(Bytes size)
    : mapping_(std::max(block_size, size / block_size * block_size), Pages::huge) {}

bool PatternedMemory::visit_next_block() {
  const auto block = words().subspan(visits_ % blocks() * (block_size / 8), block_size / 8);
  // The address makes threads differ, so that a write to another's memory shows.
  const auto own = std::bit_cast<std::uintptr_t>(mapping_.data());
  BlockPattern old(own + visits_ - blocks());
  BlockPattern fresh(own + visits_);
  std::uint64_t difference = 0;
  if (is_full()) {
    for (std::uint64_t& word : block) {
      difference |= word ^ old.next;
      word = fresh.next;
      old.next += old.step;
      fresh.next += fresh.step;
    }
  } else {
    for (std::uint64_t& word : block) word = std::exchange(fresh.next, fresh.next + fresh.step);
  }
  ++visits_;
  return difference == 0;
}

HostBurn::HostBurn(const Cpus& cpus, Bytes memory, const FmaKernel& kernel)
    : kernel_(kernel), team_(cpus), tallies_(cpus.size()) {
  for (auto& tally : tallies_) tally.memory = std::make_unique<PatternedMemory>(memory / cpus.size());
  // Ones count the steps, so this answer is known. But they leave most of the multiplier idle.
  problems_.push_back({1, 1, kernel.expected(burn_steps)});
  // These fill every bit. The factor is nearly -1, so that an error lasts until the end.
  for (int i = 1; i <= burn_problems; ++i)
    problems_.push_back({1e-6 * std::sqrt(i + 0.3) - 1, std::sqrt(i + 0.7), 0});
  agree_on_answers();
}

/// Rounding depends on the instruction set, so the right answer is the one that most tries on most CPUs give.
void HostBurn::agree_on_answers() {
  constexpr std::size_t tries = 3;
  for (auto& problem : std::span(problems_).subspan(1)) {
    std::vector<double> answers(tries * team_.size());
    team_.run([&](std::size_t member) {
      for (std::size_t i = 0; i < tries; ++i)
        answers[tries * member + i] = kernel_.run(burn_steps, problem.factor, problem.term);
    });
    std::map<std::uint64_t, std::size_t> votes;
    for (const double answer : answers) ++votes[std::bit_cast<std::uint64_t>(answer)];
    const auto winner =
        std::max_element(votes.begin(), votes.end(), [](auto& a, auto& b) { return a.second < b.second; });
    problem.answer = std::bit_cast<double>(winner->first);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      ++tallies_[i / tries].answers;
      tallies_[i / tries].wrong_answers += answers[i] == problem.answer ? 0 : 1;
    }
  }
}

double HostBurn::compute(double seconds) {
  return team_.rate(seconds, [&](std::size_t member) {
    Tally& tally = tallies_[member];
    const Problem& problem = problems_[tally.answers++ % problems_.size()];
    tally.wrong_answers += kernel_.run(burn_steps, problem.factor, problem.term) == problem.answer ? 0 : 1;
    return kernel_.flop(burn_steps);
  });
}

double HostBurn::stream(double seconds) {
  return team_.rate(seconds, [&](std::size_t member) {
    Tally& tally = tallies_[member];
    tally.wrong_reads += tally.memory->visit_next_block() ? 0 : 1;
    return 2.0 * PatternedMemory::block_size;
  });
}

std::optional<double> HostBurn::cpu_seconds() {
  if (!thread_cpu_seconds()) return {};
  std::vector<double> seconds(team_.size());
  team_.run([&](std::size_t member) { seconds[member] = thread_cpu_seconds().value_or(0); });
  return std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
}

std::optional<double> HostBurn::cpu_share() {
  const auto seconds = cpu_seconds();
  return seconds ? std::optional(std::min(1.0, (*seconds - cpu_seconds_before_) / (now_seconds() - started_)))
                 : std::nullopt;
}

bool HostBurn::has_read_back() const {
  return std::all_of(tallies_.begin(), tallies_.end(),
                     [](const Tally& tally) { return tally.memory->has_read_back(); });
}

bool HostBurn::is_full() const {
  return std::all_of(tallies_.begin(), tallies_.end(), [](const Tally& tally) { return tally.memory->is_full(); });
}

}  // namespace hwlimits
