#include "tracing/symbols.hpp"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <boost/core/demangle.hpp>
#include <cstring>
#include <filesystem>
#include <map>

#include "support/pattern.hpp"

namespace hwlimits::tracing {
namespace {

/// Separate debug files are looked for on this machine alone. The standard search may ask a server.
const Dwfl_Callbacks local_search{nullptr, dwfl_build_id_find_debuginfo, dwfl_offline_section_address, nullptr};

}  // namespace

struct Symbols::File {
  struct Function {
    Address size = 0;
    const char* name = nullptr;
  };

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{dwfl_begin(&local_search), dwfl_end};
  Dwfl_Module* module = nullptr;
  std::vector<GElf_Phdr> segments;
  /// By address.
  std::map<Address, Function> functions;

  Address address_of(Address offset) const {
    for (const GElf_Phdr& segment : segments) {
      if (offset - segment.p_offset < segment.p_filesz) return offset - segment.p_offset + segment.p_vaddr;
    }
    return offset;
  }

  void read() {
    Dwarf_Addr bias = 0;
    Elf* elf = module != nullptr ? dwfl_module_getelf(module, &bias) : nullptr;
    GElf_Phdr segment;
    for (int place = 0; elf != nullptr && gelf_getphdr(elf, place, &segment) != nullptr; ++place) {
      if (segment.p_type == PT_LOAD) segments.push_back(segment);
      if (segment.p_type == PT_GNU_EH_FRAME) read_unwinding_index(elf, segment);
    }
    const int count = elf != nullptr ? dwfl_module_getsymtab(module) : 0;
    for (int place = 0; place < count; ++place) {
      GElf_Sym symbol;
      GElf_Addr address = 0;
      const char* name = dwfl_module_getsym_info(module, place, &symbol, &address, nullptr, nullptr, nullptr);
      if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
      // Of a function's several names, the shortest is the one that callers know.
      Function& function = functions[address];
      if (function.name == nullptr || std::strlen(name) < std::strlen(function.name))
        function = {symbol.st_size, name};
    }
  }

  /// A stripped file still lists where its functions start. The Linux Standard Base describes .eh_frame_hdr.
  void read_unwinding_index(Elf* elf, const GElf_Phdr& segment) {
    const Elf_Data* data =
        elf_getdata_rawchunk(elf, static_cast<std::int64_t>(segment.p_offset), segment.p_filesz, ELF_T_SWORD);
    if (data == nullptr) return;
    const auto* words = static_cast<const std::int32_t*>(data->d_buf);
    constexpr std::int32_t usual_encodings = 0x3b031b01;
    for (std::size_t place = 3; place < data->d_size / 4 && words[0] == usual_encodings; place += 2)
      functions.try_emplace(segment.p_vaddr + words[place]);
  }
};

Symbols::Symbols(const std::string& path) : file_(std::make_unique<File>()) {
  file_->module = dwfl_report_elf(file_->session.get(), "", path.c_str(), -1, 0, true);
  dwfl_report_end(file_->session.get(), nullptr, nullptr);
}

Symbols::~Symbols() = default;

std::string Symbols::function_at(Address offset) {
  if (file_->segments.empty()) file_->read();
  const Address address = file_->address_of(offset);
  const auto after = file_->functions.upper_bound(address);
  if (after == file_->functions.begin()) return "";
  const auto& [start, function] = *std::prev(after);
  if (function.name == nullptr) return fmt::format("{:#x}", start);
  if (address - start >= function.size) return "";
  // A compiler's copies of a function count as that function.
  static const Pattern copy_mark(R"(\.(constprop|isra|part|cold|llvm|lto_priv)(\.\d+)?)");
  const std::string name = copy_mark.replace(function.name, "");
  // A short C name such as "f" would read as a mangled type.
  return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

// Clang writes no index of its units' addresses, which dwfl_module_getsrc would need.
std::string Symbols::line_at(Address offset) {
  const Address address = file_->address_of(offset);
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(file_->module, unit, &bias)) != nullptr;) {
    Dwarf_Line* line = dwarf_haspc(unit, address - bias) > 0 ? dwarf_getsrc_die(unit, address - bias) : nullptr;
    const char* source = dwarf_linesrc(line, nullptr, nullptr);
    if (int number = 0; source != nullptr && dwarf_lineno(line, &number) == 0 && number > 0)
      return fmt::format("{}:{}", std::filesystem::path(source).filename().string(), number);
  }
  return "";
}

}  // namespace hwlimits::tracing
