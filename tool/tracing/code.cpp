#include "tracing/code.hpp"

#include <algorithm>
#include <filesystem>

namespace hwlimits::tracing {
namespace {

/// Rare forms, such as a far jump, have operands that the emulator has no room for.
bool can_be_emulated(const Instruction& instruction) {
  return std::ranges::all_of(instruction.steps, [&](const Step& step) {
    const bool moves_data = step.operation == Operation::load || step.operation == Operation::store;
    const bool only_forgets = step.operation == Operation::store && step.b.from == reg::unknown;
    return (only_forgets || (step.bytes >= 1 && step.bytes <= 8)) &&
           (!moves_data || step.access < instruction.accesses.size()) && step.to != reg::zero &&
           step.to != reg::unknown;
  });
}

}  // namespace

Site& Site::next() {
  if (following == nullptr) following = &file->at(offset + instruction.length);
  return *following;
}

Site& Site::target() {
  if (branched_to == nullptr) branched_to = &file->at(offset + instruction.target);
  return *branched_to;
}

std::string CodeFile::short_name() const {
  return name_.empty() ? "[code made at run time]" : std::filesystem::path(name_).filename().string();
}

std::optional<Instruction> CodeFile::decode(Address offset) {
  constexpr std::size_t longest_instruction = 15;
  std::string bytes;
  for (Address place = offset; bytes.size() < longest_instruction; place = offset + bytes.size()) {
    const auto [page, is_new] = pages_.try_emplace(place / page_bytes, page_bytes, '\0');
    if (is_new && !read_(page->first * page_bytes, page->second)) page->second.clear();
    if (page->second.empty()) break;
    bytes += page->second.substr(place % page_bytes, longest_instruction);
  }
  auto instruction = set_.decode(bytes, offset);
  return instruction && can_be_emulated(*instruction) ? instruction : std::nullopt;
}

Site& CodeFile::at(Address offset) {
  const auto [found, is_new] = sites_.try_emplace(offset);
  if (is_new) found->second = {this, offset, decode(offset).value_or(Instruction{1, Instruction::Kind::trap})};
  return found->second;
}

// x86 cannot be read backwards, but a decoder that starts anywhere falls into step within a few instructions.
Site* CodeFile::before(const Site& site) {
  constexpr Address run_up_bytes = 40;
  for (Address start = site.offset - std::min(site.offset, run_up_bytes); start < site.offset; ++start) {
    for (Address place = start; place < site.offset;) {
      const auto instruction = decode(place);
      if (!instruction) break;
      if (place + instruction->length == site.offset) return &at(place);
      place += instruction->length;
    }
  }
  return nullptr;
}

void AddressSpace::map(Address start, const Mapping& mapping) {
  code.erase(code.lower_bound(start), code.lower_bound(mapping.end));
  code[start] = mapping;
}

Site* AddressSpace::site_at(Address address) const {
  const auto after = code.upper_bound(address);
  if (after == code.begin()) return nullptr;
  const auto& [start, mapping] = *std::prev(after);
  if (address >= mapping.end) return nullptr;
  if (mapping.file == nullptr) mapping.file = &mapping.open();
  return &mapping.file->at(address - start + mapping.file_offset);
}

}  // namespace hwlimits::tracing
