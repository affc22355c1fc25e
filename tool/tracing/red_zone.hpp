// A function that calls no other keeps values under its stack pointer, where a sample does not reach. The emulator
// reads them from the memory as it was later, so they may be stale. This follows what depends on them.
#pragma once

#include <array>
#include <unordered_map>

#include "tracing/code.hpp"

namespace hwlimits::tracing {

class RedZone {
 public:
  explicit RedZone(Address stack_pointer) : start_(stack_pointer - word_bytes * words) {
    for (std::size_t word = 0; word < words; ++word) in_words_[word] = Sources{1} << word;
  }

  void compute(const Step& step) {
    in_registers_[step.to] = in_registers_[step.a.from] | in_registers_[step.b.from];
    if (step.sets_flags) in_flags_ = in_registers_[step.to];
  }

  bool holds(Address address) const { return address - start_ < word_bytes * words; }

  void load(const Step& step, const Access& access, Address address) {
    in_registers_[step.to] = in_registers_[access.base.from] | in_registers_[access.index];
    if (holds(address)) in_registers_[step.to] |= in_words_[word_at(address)];
  }

  /// For an address that it holds.
  void store(const Step& step, Address address, bool changes_it) {
    in_words_[word_at(address)] = in_registers_[step.b.from];
    if (changes_it) changing_ |= Sources{1} << word_at(address);
  }

  void branch(Site* site, const Step& step, bool is_taken) {
    const Sources sources = step.operation == Operation::branch ? in_flags_ : in_registers_[step.a.from];
    ++all_branches_;
    if (sources == 0) return;
    Branch& branch = branches_[site];
    (is_taken ? branch.when_taken : branch.when_passed) |= sources;
    branch.latest = all_branches_;
  }

  bool may_be_stale(Register which) const { return (in_registers_[which] & changing_) != 0; }

  /// The branches that went both ways by a word that changes. Their loops may have made too many turns, or too few.
  /// Each comes with the share of all branches so far that lie before its last such turn.
  std::vector<std::pair<Site*, double>> doubtful_loops() const {
    std::vector<std::pair<Site*, double>> loops;
    for (const auto& [site, branch] : branches_) {
      if ((branch.when_taken & branch.when_passed & changing_) != 0)
        loops.emplace_back(site, branch.latest / all_branches_);
    }
    return loops;
  }

 private:
  /// It has a bit for each word whose first content a value depends on.
  using Sources = std::uint32_t;
  static constexpr std::size_t words = 32;
  static constexpr Address word_bytes = 4;

  struct Branch {
    Sources when_taken = 0;
    Sources when_passed = 0;
    double latest = 0;
  };

  std::size_t word_at(Address address) const { return (address - start_) / word_bytes; }

  Address start_;
  std::array<Sources, words> in_words_{};
  std::array<Sources, reg::count> in_registers_{};
  Sources in_flags_ = 0;
  Sources changing_ = 0;
  std::unordered_map<Site*, Branch> branches_;
  double all_branches_ = 0;
};

}  // namespace hwlimits::tracing
