// Carries on from a sample, in this process and on a copy of its state. It follows the integer arithmetic, which
// gives a program's addresses and its path. Whatever else is computed counts as unknown. The program never notices.
#pragma once

#include <array>
#include <bitset>
#include <utility>

#include "machine/program_sampler.hpp"
#include "tracing/red_zone.hpp"

namespace hwlimits::tracing {

/// The program's pages as they were when first read, with what the emulator has written since.
class MemoryCopy {
 public:
  explicit MemoryCopy(Reader read) : read_(std::move(read)) {}

  std::optional<std::uint64_t> load(Address address, int bytes);
  void store(Address address, std::string_view bytes);
  void forget(Address address, int bytes);

 private:
  static constexpr Address word_bytes = 4;
  /// A loop's counters and pointers lie on a few pages. Those of its arrays are not worth a copy.
  static constexpr int most_copies = 48;

  struct Page {
    std::bitset<page_bytes / word_bytes> is_forgotten;
    std::string content;
  };

  Page& page_at(Address address);
  /// False once too many pages were copied.
  bool copy(Page& page, Address address);

  Reader read_;
  std::unordered_map<Address, Page> pages_;
  std::array<std::pair<Address, Page*>, 16> recent_{};
  int copies_ = 0;
};

class Registers {
 public:
  explicit Registers(const ThreadSample& sample);

  std::optional<std::uint64_t> operator[](Value value) const {
    if ((known_ >> value.from & 1) == 0) return {};
    return values_[value.from] + value.plus;
  }
  void set(Register which, std::optional<std::uint64_t> content) {
    values_[which] = content.value_or(0);
    known_ = (known_ & ~(std::uint64_t{1} << which)) | std::uint64_t{content.has_value()} << which;
  }
  std::optional<Address> address_of(const Access& access) const;

 private:
  std::array<std::uint64_t, reg::count> values_{};
  std::uint64_t known_ = ~(std::uint64_t{1} << reg::unknown);
};

class Emulator {
 public:
  Emulator(std::shared_ptr<const AddressSpace> space, Reader read, const ThreadSample& sample);

  /// The next instruction. It is null once the path is lost, as at a system call.
  Site* site() const { return site_; }
  const Registers& registers() const { return registers_; }
  void advance();

  /// A branch on something unknown goes the way that has the samples. This tells whether both ways had some.
  bool has_guessed() const { return has_guessed_; }
  const RedZone& red_zone() const { return red_zone_; }
  /// A digest of the operands that decided the branches since the last call; nothing if one was unknown.
  std::optional<std::uint64_t> take_comparisons() { return std::exchange(comparisons_, 0); }
  enum class Likeness { none, apart_from_stale_values, exact };
  /// Whether it is at the sample's instruction, and agrees with it in all that it knows.
  Likeness likeness_to(const ThreadSample& sample) {
    return address_ == sample.address ? compare(sample) : Likeness::none;
  }

 private:
  struct Flags {
    bool zero;
    bool negative;
    bool below;
    bool overflow;
  };

  Likeness compare(const ThreadSample& sample);
  void compute(const Step& step);
  void move_data(const Step& step);
  std::optional<bool> holds(Condition condition) const;
  bool takes(const Step& branch);
  bool likelier_way();

  std::shared_ptr<const AddressSpace> space_;
  MemoryCopy memory_;
  Registers registers_;
  std::optional<Flags> flags_;
  Address address_;
  Site* site_;
  RedZone red_zone_;
  bool has_guessed_ = false;
  std::uint64_t compared_ = 0;
  std::optional<std::uint64_t> comparisons_ = 0;
  std::unordered_map<const Site*, bool> likelier_ways_;
};

}  // namespace hwlimits::tracing
