#include "tracing/emulator.hpp"

#include <cstring>

namespace hwlimits::tracing {
namespace {

std::uint64_t cut_to(int bytes, std::uint64_t value) { return value << (64 - 8 * bytes) >> (64 - 8 * bytes); }

std::int64_t with_sign(int bytes, std::uint64_t value) {
  return static_cast<std::int64_t>(value << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

std::optional<std::uint64_t> result_of(Operation operation, int bytes, std::uint64_t a, std::uint64_t b) {
  const int bits = 8 * bytes;
  const std::uint64_t places = b & (bytes == 8 ? 63 : 31);
  switch (operation) {
    case Operation::add:
      return a + b;
    case Operation::subtract:
      return a - b;
    case Operation::multiply:
      return a * b;
    case Operation::multiply_high:
      return static_cast<__uint128_t>(a) * b >> bits;
    case Operation::signed_multiply_high:
      return static_cast<__int128_t>(with_sign(bytes, a)) * with_sign(bytes, b) >> bits;
    case Operation::divide:
      return b != 0 ? std::optional(a / b) : std::nullopt;
    case Operation::signed_divide:
      if (with_sign(bytes, b) <= 0) return {};
      return with_sign(bytes, a) / with_sign(bytes, b);
    case Operation::bit_and:
      return a & b;
    case Operation::bit_or:
      return a | b;
    case Operation::bit_xor:
      return a ^ b;
    case Operation::shift_left:
      return a << places;
    case Operation::shift_right:
      return a >> places;
    case Operation::signed_shift_right:
      return with_sign(bytes, a) >> places;
    case Operation::rotate_right:
      return a >> (b % bits) | a << ((bits - b % bits) % bits);
    default:
      return a;
  }
}

/// The samples on the stretch of code that starts here.
double samples_from(Site* site) {
  constexpr int stretch = 16;
  double samples = 0;
  for (int count = 0; count < stretch; ++count, site = &site->next()) {
    samples += site->samples;
    if (site->instruction.kind == Instruction::Kind::jump || site->instruction.kind == Instruction::Kind::trap)
      break;
  }
  return samples;
}

}  // namespace

MemoryCopy::Page& MemoryCopy::page_at(Address address) {
  const Address number = address / page_bytes;
  auto& recent = recent_[number % recent_.size()];
  if (recent.second == nullptr || recent.first != number) recent = {number, &pages_[number]};
  return *recent.second;
}

bool MemoryCopy::copy(Page& page, Address address) {
  if (!page.content.empty()) return true;
  if (copies_ == most_copies) return false;
  ++copies_;
  page.content.resize(page_bytes);
  if (!read_(address - address % page_bytes, page.content)) page.is_forgotten.set();
  return true;
}

std::optional<std::uint64_t> MemoryCopy::load(Address address, int bytes) {
  const Address place = address % page_bytes;
  if (place + bytes > page_bytes) return {};
  Page& page = page_at(address);
  if (!copy(page, address) || page.is_forgotten[place / word_bytes] ||
      page.is_forgotten[(place + bytes - 1) / word_bytes])
    return {};
  std::uint64_t value = 0;
  std::memcpy(&value, &page.content[place], bytes);
  return value;
}

void MemoryCopy::store(Address address, std::string_view bytes) {
  while (!bytes.empty()) {
    const Address place = address % page_bytes;
    const std::size_t count = std::min<std::size_t>(bytes.size(), page_bytes - place);
    if (Page& page = page_at(address); copy(page, address)) {
      bytes.copy(&page.content[place], count);
      for (Address word = (place + word_bytes - 1) / word_bytes; word < (place + count) / word_bytes; ++word)
        page.is_forgotten[word] = false;
    }
    address += count;
    bytes.remove_prefix(count);
  }
}

void MemoryCopy::forget(Address address, int bytes) {
  Page* page = &page_at(address);
  for (Address done = 0; done < address % word_bytes + bytes; done += word_bytes) {
    const Address word = (address + done) % page_bytes / word_bytes;
    if (word == 0) page = &page_at(address + done);
    page->is_forgotten[word] = true;
  }
}

Registers::Registers(const ThreadSample& sample) {
  std::ranges::copy(sample.registers, values_.begin());
  values_[reg::here] = sample.address;
}

std::optional<Address> Registers::address_of(const Access& access) const {
  const auto base = (*this)[access.base];
  auto index = (*this)[{access.index}];
  if (!base || !index) return {};
  if (access.index_part == Access::Index::unsigned_half) index = cut_to(4, *index);
  if (access.index_part == Access::Index::signed_half) index = with_sign(4, *index);
  return *base + (*index << access.index_shift);
}

Emulator::Emulator(std::shared_ptr<const AddressSpace> space, Reader read, const ThreadSample& sample)
    : space_(std::move(space)),
      memory_(std::move(read)),
      registers_(sample),
      address_(sample.address),
      site_(space_->site_at(sample.address)),
      red_zone_(sample.registers[space_->set->stack_pointer]) {
  memory_.store(sample.registers[space_->set->stack_pointer], sample.stack);
  const auto bit = [&](int place) { return (*sample.flags >> place & 1) != 0; };
  if (sample.flags) flags_ = {.zero = bit(6), .negative = bit(7), .below = bit(0), .overflow = bit(11)};
}

void Emulator::advance() {
  const Instruction& instruction = site_->instruction;
  if (instruction.kind == Instruction::Kind::trap || instruction.kind == Instruction::Kind::system_call) {
    site_ = nullptr;
    return;
  }
  const auto go_to = [&](Address address, Site* site) {
    address_ = address;
    site_ = site;
    registers_.set(reg::here, address);
  };
  for (const Step& step : instruction.steps) {
    if (step.operation < Operation::load) {
      compute(step);
    } else if (step.operation <= Operation::store) {
      move_data(step);
    } else if (step.operation == Operation::jump) {
      const auto goal = registers_[step.a];
      return go_to(goal.value_or(0), goal ? space_->site_at(*goal) : nullptr);
    } else if (takes(step)) {
      return go_to(address_ + instruction.target, &site_->target());
    }
  }
  go_to(address_ + instruction.length, &site_->next());
}

void Emulator::compute(const Step& step) {
  auto first = registers_[step.a];
  auto second = registers_[step.b];
  if (step.operation == Operation::select) {
    const auto picks_first = holds(step.condition);
    if (picks_first != true) first = picks_first ? second : std::nullopt;
    second = 0;
  }
  const std::uint64_t a = cut_to(step.bytes, first.value_or(0));
  const std::uint64_t b = cut_to(step.bytes, second.value_or(0));
  auto result = first && second ? result_of(step.operation, step.bytes, a, b) : std::nullopt;
  if (result)
    result = step.operation == Operation::extend_sign ? with_sign(step.bytes, a) : cut_to(step.bytes, *result);
  registers_.set(step.to, result);
  red_zone_.compute(step);
  if (!step.sets_flags) return;
  flags_.reset();
  if (!result) return;
  const auto is_negative = [&](std::uint64_t value) { return with_sign(step.bytes, value) < 0; };
  flags_ = {*result == 0, is_negative(*result), false, false};
  if (step.operation == Operation::add) {
    flags_->below = *result < a;
    flags_->overflow = is_negative(~(a ^ b) & (a ^ *result));
  } else if (step.operation == Operation::subtract) {
    flags_->below = a < b;
    flags_->overflow = is_negative((a ^ b) & (a ^ *result));
  }
  compared_ = 31 * a + b;
}

void Emulator::move_data(const Step& step) {
  const Access& access = site_->instruction.accesses[step.access];
  const auto start = registers_.address_of(access);
  const Address address = start.value_or(0) + step.a.plus;
  if (step.operation == Operation::load) {
    red_zone_.load(step, access, address);
    return registers_.set(step.to, start ? memory_.load(address, step.bytes) : std::nullopt);
  }
  if (!start) return;
  const auto value = registers_[step.b];
  if (red_zone_.holds(address))
    red_zone_.store(step, address, value && memory_.load(address, step.bytes) != cut_to(step.bytes, *value));
  if (!value) return memory_.forget(address, step.bytes);
  memory_.store(address, {reinterpret_cast<const char*>(&*value), static_cast<std::size_t>(step.bytes)});
}

std::optional<bool> Emulator::holds(Condition condition) const {
  if (!flags_ || condition == Condition::parity || condition == Condition::no_parity) return {};
  const bool is_less = flags_->negative != flags_->overflow;
  const std::array even_ones{flags_->overflow, flags_->below, flags_->zero, flags_->below || flags_->zero,
                             flags_->negative, false,         is_less,      is_less || flags_->zero};
  const auto number = static_cast<std::size_t>(condition);
  return even_ones[number / 2] != (number % 2 == 1);
}

bool Emulator::takes(const Step& branch) {
  std::optional<bool> answer;
  if (branch.operation == Operation::branch) {
    answer = holds(branch.condition);
  } else if (const auto value = registers_[branch.a]) {
    answer = (*value == 0) == (branch.operation == Operation::branch_if_zero);
    compared_ = *value;
  }
  comparisons_ = answer && comparisons_ ? std::optional(31 * *comparisons_ + compared_) : std::nullopt;
  if (answer) red_zone_.branch(site_, branch, *answer);
  return answer ? *answer : likelier_way();
}

bool Emulator::likelier_way() {
  const auto [way, is_new] = likelier_ways_.try_emplace(site_);
  if (is_new) {
    // A check that never fails, such as that of a square root's argument, leaves one way all but without samples.
    constexpr double rare_share = 0.02;
    const double taken = samples_from(&site_->target());
    const double passed = samples_from(&site_->next());
    has_guessed_ = has_guessed_ || std::min(taken, passed) >= rare_share * std::max(taken, passed);
    way->second = taken > passed || (taken > 0 && site_->instruction.target <= 0);
  }
  return way->second;
}

Emulator::Likeness Emulator::compare(const ThreadSample& sample) {
  Likeness likeness = Likeness::exact;
  for (Register which = 0; which < reg::first_scratch; ++which) {
    if (registers_[{which}].value_or(sample.registers[which]) == sample.registers[which]) continue;
    if (!red_zone_.may_be_stale(which)) return Likeness::none;
    likeness = Likeness::apart_from_stale_values;
  }
  const Address top = sample.registers[space_->set->stack_pointer];
  for (std::size_t place = 0; place + 4 <= sample.stack.size(); place += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &sample.stack[place], 4);
    if (memory_.load(top + place, 4).value_or(word) != word) return Likeness::none;
  }
  return likeness;
}

}  // namespace hwlimits::tracing
