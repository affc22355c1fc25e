#include "support/unicode.hpp"

#include <utf8proc.h>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A byte that starts no UTF-8 character is taken alone.
utf8proc_int32_t take_character(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t code = bytes[0];
  // ASCII is nearly all of a fleet's hundreds of megabytes.
  const utf8proc_ssize_t length = code < 0x80 ? 1 : utf8proc_iterate(bytes, std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : bytes[0];
}

/// These are C0 and C1, of which a terminal takes U+009B as ESC [, and Unicode's separators of lines and its
/// explicit directional formatting (UAX 9, section 2).
bool is_control(utf8proc_int32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  const auto load = is_big_endian ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t i = 0; i < units.size(); ++i) units[i] = load(data + 2 * i);
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  const bool is_big_endian = bytes.starts_with("\xFE\xFF");
  if (is_big_endian || bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), is_big_endian);
  return valid_utf8(bytes.substr(bytes.starts_with("\uFEFF") ? 3 : 0), bad_byte);
}

void require_utf8(std::string_view value) {
  const std::size_t at = value.find(bad_byte);
  if (at == std::string_view::npos) return;
  const std::string before = valid_utf8(value.substr(0, at).substr(std::max<std::size_t>(at, 20) - 20), "");
  throw BadInput(R"(the letter after "{}" is not UTF-8; save the file as UTF-8)", printable(before));
}

std::string valid_utf8(std::string_view text, std::string_view replacement) {
  std::string valid;
  std::size_t copied = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t at = text.size() - rest.size();
    const utf8proc_int32_t code = take_character(rest);
    if (code < 0x80 || text.size() - rest.size() > at + 1) continue;
    valid.append(text, copied, at - copied).append(replacement);
    copied = at + 1;
  }
  valid.append(text, copied);
  return valid;
}

std::string with_controls_replaced(std::string_view text, std::string (*replacement)(char32_t)) {
  std::string changed;
  std::size_t copied = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t at = text.size() - rest.size();
    const utf8proc_int32_t code = take_character(rest);
    if (!is_control(code)) continue;
    changed.append(text, copied, at - copied).append(replacement(code));
    copied = text.size() - rest.size();
  }
  changed.append(text, copied);
  return changed;
}

std::string shortened(const std::string& text, std::size_t most) {
  std::string_view rest = text;
  for (std::size_t taken = 0; taken < most && !rest.empty(); ++taken) take_character(rest);
  return rest.empty() ? text : text.substr(0, text.size() - rest.size()) + "…";
}

std::string case_folded(std::string_view text) {
  std::string folded(text);
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t at = text.size() - rest.size();
    std::array<utf8proc_uint8_t, 4> lower{};
    const auto length = utf8proc_encode_char(utf8proc_tolower(take_character(rest)), lower.data());
    if (at + length == text.size() - rest.size()) std::copy_n(lower.begin(), length, &folded[at]);
  }
  return folded;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text));
  return width;
}

}  // namespace hwlimits
