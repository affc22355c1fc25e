// A program's machine code, which is read and decoded as samples reach it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>

#include "tracing/instruction.hpp"

namespace hwlimits::tracing {

/// Fills the bytes from that place on, and says whether it could.
using Reader = std::function<bool(Address place, std::span<char> into)>;

inline constexpr Address page_bytes = 4096;

class CodeFile;

/// One instruction of one file.
struct Site {
  CodeFile* file = nullptr;
  Address offset = 0;
  /// It is a trap where it could not be read or decoded.
  Instruction instruction{};
  double samples = 0;
  /// A retrace counts here while it runs, which is far quicker than in a table of its own.
  double executions = 0;
  /// These two are filled in on first use.
  Site* following = nullptr;
  Site* branched_to = nullptr;

  Site& next();
  Site& target();
};

/// A program, a library, or a stretch of code that was made at run time.
class CodeFile {
 public:
  CodeFile(std::string name, const InstructionSet& set, Reader read)
      : name_(std::move(name)), set_(set), read_(std::move(read)) {}

  const std::string& name() const { return name_; }
  /// Without its folder.
  std::string short_name() const;
  Site& at(Address offset);
  /// The instruction that ends where this one begins; null where none does.
  Site* before(const Site& site);

 private:
  std::optional<Instruction> decode(Address offset);

  std::string name_;
  const InstructionSet& set_;
  Reader read_;
  /// By number. One that cannot be read is empty.
  std::map<Address, std::string> pages_;
  std::unordered_map<Address, Site> sites_;
};

/// What one process can see.
struct AddressSpace {
  struct Mapping {
    Address end = 0;
    Address file_offset = 0;
    /// Most mappings are never reached, so a file is opened on first use.
    std::function<CodeFile&()> open{};
    mutable CodeFile* file = nullptr;
  };

  const InstructionSet* set = nullptr;
  /// It reads the memory as it is now, which is later than any sample.
  Reader read{};
  /// By their start.
  std::map<Address, Mapping> code{};

  void map(Address start, const Mapping& mapping);
  /// Null outside the code.
  Site* site_at(Address address) const;
};

}  // namespace hwlimits::tracing
