// Machine code whose counts are known, and random bytes, which a program may hold too.
#include <gtest/gtest.h>

#include <random>

#include "support/units.hpp"
#include "tracing/evidence.hpp"

namespace hwlimits::tracing {
namespace {

constexpr Address code_start = 0x1000;
constexpr Register counter = 1, data = 7, rounds = 3, top = 4;

struct Program {
  explicit Program(std::string bytes)
      : file("program", x86_64, [bytes = std::move(bytes)](Address place, std::span<char> into) {
          return place < bytes.size() && bytes.copy(into.data(), into.size(), place) > 0;
        }) {
    space->set = &x86_64;
    space->read = [](Address /*place*/, std::span<char> /*into*/) { return true; };
    space->map(code_start, {code_start + page_bytes, 0, [this]() -> CodeFile& { return file; }});
  }

  CodeFile file;
  std::shared_ptr<AddressSpace> space = std::make_shared<AddressSpace>();
};

ThreadSample sample_at(double seconds, std::uint64_t index, std::uint64_t round) {
  ThreadSample sample{.seconds = seconds, .address = code_start};
  sample.registers[counter] = index;
  sample.registers[data] = 0x100000;
  sample.registers[rounds] = round;
  sample.registers[top] = 0x7000;
  return sample;
}

/// vfmadd231pd ymm0, ymm1, [rdi+rcx*8]; add rcx, 4; cmp rcx, 400; jne back; xor ecx, ecx; `outer`; jmp back.
std::string sweeps(const std::string& outer) {
  const std::string inner =
      "\xc4\xe2\xf5\xb8\x04\xcf\x48\x83\xc1\x04\x48\x81\xf9\x90\x01" + std::string(2, '\0') + "\x75\xed\x31\xc9";
  return inner + outer + "\xeb" + static_cast<char>(-(inner.size() + outer.size() + 2));
}

TEST(Emulation, AGlanceGivesALoopsStrideAndArithmetic) {
  const Program program(sweeps("\x48\xff\xc3"));
  const Glance glance = glance_from(program.space, program.space->read, sample_at(0, 40, 0));
  EXPECT_TRUE(glance.is_regular);
  EXPECT_FALSE(glance.is_idle);
  EXPECT_EQ(work_of(glance.iteration).flops, 8);
  ASSERT_EQ(glance.walks.size(), 1);
  EXPECT_EQ(glance.walks[0].first, 0x100000 + 8 * 40);
  EXPECT_EQ(glance.walks[0].stride(), 32);
}

TEST(Emulation, ARetraceCountsWholeSweepsOnlyWithACounterOfThem) {
  const Program counting(sweeps("\x48\xff\xc3"));
  const auto executions = Retrace(counting.space, sample_at(0, 40, 5), sample_at(20e-6, 80, 305)).finish(false);
  ASSERT_TRUE(executions);
  EXPECT_EQ(executions->at(counting.space->site_at(code_start)), 300 * 100 + 10);

  const Program endless(sweeps(""));
  EXPECT_FALSE(Retrace(endless.space, sample_at(0, 40, 5), sample_at(20e-6, 80, 5)).finish(false));
}

TEST(Emulation, RandomCodeDoesNoHarm) {
  std::mt19937_64 chance(20261225);  // NOLINT(bugprone-random-generator-seed)
  std::size_t instructions = 0;
  for (int round = 0; round < 40; ++round) {
    std::string bytes(page_bytes, '\0');
    for (char& byte : bytes) byte = static_cast<char>(chance());
    const Program program(bytes);
    for (Address offset = 0; offset < page_bytes; ++offset) {
      ThreadSample sample{.address = code_start + offset, .flags = chance()};
      for (auto& value : sample.registers) value = chance() >> chance() % 64;
      Emulator emulator(program.space, program.space->read, sample);
      for (int step = 0; step < 3 && emulator.site() != nullptr; ++step, ++instructions) emulator.advance();
    }
  }
  EXPECT_GT(instructions, 80 * page_bytes);
}

TEST(Emulation, AFootprintLeavesOutTheGapBetweenTwoArrays) {
  std::mt19937_64 chance(20261225);  // NOLINT(bugprone-random-generator-seed)
  OperandLog arrays;
  OperandLog few_nodes;
  for (int count = 0; count < 1000; ++count) {
    arrays.add_address({}, chance() % 2 * 4096 * GiB + chance() % (50 * MiB));
    few_nodes.add_address({}, chance() % 300 * MiB);
  }
  EXPECT_NEAR(arrays.footprint() / MiB, 100, 10);
  EXPECT_LT(few_nodes.footprint(), 64 * KiB);
}

}  // namespace
}  // namespace hwlimits::tracing
