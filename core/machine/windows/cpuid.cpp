// The bits are those of Intel's and AMD's manuals, and of Microsoft's Hypervisor Top Level Functional
// Specification. A spec may name any of Linux's flags, and cpu_features 0.7 lacks some, such as avx_vnni and gfni.
#include "machine/windows/cpuid.hpp"

#include <algorithm>
#include <cstring>

#include "machine/inventory.hpp"
#include "machine/windows/win32.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

enum Register { eax, ebx, ecx, edx };
using Registers = std::array<std::uint32_t, 4>;

constexpr std::uint32_t hypervisor_leaves = 0x40000000;
constexpr std::uint32_t extended_leaves = 0x80000000;

constexpr std::uint64_t avx_state = 0x6;
constexpr std::uint64_t avx512_state = 0xE6;
constexpr std::uint64_t tile_state = 0x60000;

struct FeatureBits {
  std::uint32_t leaf;
  std::uint32_t sub_leaf;
  Register word;
  std::uint64_t needed_state;
  /// Each is a bit's number, a colon and a name.
  const char* names;
};

constexpr std::array<FeatureBits, 17> feature_bits{{
    {1, 0, edx, 0, "0:fpu 4:tsc 8:cx8 15:cmov 19:clflush 23:mmx 24:fxsr 25:sse 26:sse2 28:ht"},
    {1, 0, ecx, 0,
     "0:pni 1:pclmulqdq 9:ssse3 13:cx16 19:sse4_1 20:sse4_2 22:movbe 23:popcnt 25:aes 26:xsave 30:rdrand"},
    {1, 0, ecx, avx_state, "12:fma 28:avx 29:f16c"},
    {7, 0, ebx, 0, "0:fsgsbase 3:bmi1 8:bmi2 9:erms 11:rtm 18:rdseed 19:adx 23:clflushopt 24:clwb 29:sha_ni"},
    {7, 0, ebx, avx_state, "5:avx2"},
    {7, 0, ebx, avx512_state, "16:avx512f 17:avx512dq 21:avx512ifma 28:avx512cd 30:avx512bw 31:avx512vl"},
    {7, 0, ecx, 0, "5:waitpkg 8:gfni 22:rdpid 27:movdiri 28:movdir64b"},
    {7, 0, ecx, avx_state, "9:vaes 10:vpclmulqdq"},
    {7, 0, ecx, avx512_state, "1:avx512vbmi 6:avx512_vbmi2 11:avx512_vnni 12:avx512_bitalg 14:avx512_vpopcntdq"},
    {7, 0, edx, 0, "4:fsrm 14:serialize"},
    {7, 0, edx, avx512_state, "8:avx512_vp2intersect 23:avx512_fp16"},
    {7, 0, edx, tile_state, "22:amx_bf16 24:amx_tile 25:amx_int8"},
    {7, 1, eax, avx_state, "4:avx_vnni"},
    {7, 1, eax, avx512_state, "5:avx512_bf16"},
    {extended_leaves + 1, 0, ecx, 0, "0:lahf_lm 5:abm 6:sse4a 8:3dnowprefetch"},
    {extended_leaves + 1, 0, ecx, avx_state, "11:xop 16:fma4"},
    {extended_leaves + 1, 0, edx, 0, "11:syscall 20:nx 26:pdpe1gb 27:rdtscp 29:lm"},
}};

bool has_bit(std::uint32_t word, std::int64_t bit) { return (word >> bit & 1U) != 0; }

Registers raw_cpuid(std::uint32_t leaf, std::uint32_t sub_leaf) {
  Registers words{};
  asm("cpuid" : "=a"(words[eax]), "=b"(words[ebx]), "=c"(words[ecx]), "=d"(words[edx]) : "a"(leaf), "c"(sub_leaf));
  return words;
}

/// Past its last leaf, an Intel CPU answers with another's words.
Registers own_cpuid(std::uint32_t leaf, std::uint32_t sub_leaf) {
  const std::uint32_t first_of_range = leaf & (hypervisor_leaves | extended_leaves);
  return leaf <= raw_cpuid(first_of_range, 0)[eax] ? raw_cpuid(leaf, sub_leaf) : Registers{};
}

std::uint64_t own_saved_state() {
  constexpr int os_uses_xsave = 27;
  if (!has_bit(own_cpuid(1, 0)[ecx], os_uses_xsave)) return 0;
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return std::uint64_t{high} << 32U | low;
}

std::string letters_of(const std::vector<std::uint32_t>& words) {
  std::string letters(4 * words.size(), '\0');
  std::memcpy(letters.data(), words.data(), letters.size());
  return trim(letters.substr(0, letters.find('\0')));
}

}  // namespace

std::vector<std::string> x86_features(const Cpuid& cpuid, std::uint64_t saved_state) {
  std::vector<std::string> features;
  for (const auto& bits : feature_bits) {
    if ((saved_state & bits.needed_state) != bits.needed_state) continue;
    const std::uint32_t word = cpuid(bits.leaf, bits.sub_leaf).at(bits.word);
    for (const auto& entry : split(bits.names, ' ')) {
      if (has_bit(word, *leading_integer(entry))) features.push_back(entry.substr(entry.find(':') + 1));
    }
  }
  if (runs_as_guest(cpuid)) features.emplace_back("hypervisor");
  std::sort(features.begin(), features.end());
  return features;
}

bool runs_as_guest(const Cpuid& cpuid) {
  constexpr int hypervisor_is_present = 31;
  constexpr int manages_cpus = 12;
  constexpr int is_nested = 12;
  if (!has_bit(cpuid(1, 0)[ecx], hypervisor_is_present)) return false;
  const Registers maker = cpuid(hypervisor_leaves, 0);
  if (letters_of({maker[ebx], maker[ecx], maker[edx]}) != "Microsoft Hv") return true;
  const bool is_root_partition = has_bit(cpuid(hypervisor_leaves + 3, 0)[ebx], manages_cpus);
  return !is_root_partition || has_bit(cpuid(hypervisor_leaves + 4, 0)[eax], is_nested);
}

std::vector<std::string> cpu_features() { return x86_features(own_cpuid, own_saved_state()); }
bool is_guest_cpu() { return runs_as_guest(own_cpuid); }

std::string cpu_field(const std::string& key, int /*cpu_id*/) {
  if (key == "vendor_id") {
    const Registers maker = own_cpuid(0, 0);
    return letters_of({maker[ebx], maker[edx], maker[ecx]});
  }
  if (key == "model name") {
    std::vector<std::uint32_t> words;
    for (const std::uint32_t part : {2, 3, 4}) append(words, own_cpuid(extended_leaves + part, 0));
    return letters_of(words);
  }
  const std::uint32_t signature = own_cpuid(1, 0)[eax];
  const std::uint32_t base_family = signature >> 8U & 0xFU;
  const std::uint32_t family = base_family + (base_family == 0xF ? signature >> 20U & 0xFFU : 0);
  const std::uint32_t model = (signature >> 4U & 0xFU) + (family >= 6 ? signature >> 12U & 0xF0U : 0);
  if (key == "cpu family") return std::to_string(family);
  return key == "model" ? std::to_string(model) : "";
}

/// Windows gives a thread room for the tiles when it first uses them.
bool enable_matrix_tiles() {
  return contains(cpu_features(), "amx_bf16") && (GetEnabledXStateFeatures() & tile_state) == tile_state;
}

}  // namespace hwlimits
