#pragma once

#include <string>
#include <string_view>

namespace hwlimits {

/// In a decoded file, this stands for each byte that was no UTF-8. Unicode keeps it for a program's own use.
inline constexpr std::string_view bad_byte = "\uFDD0";

/// Gives a file's bytes as UTF-8 without a byte-order mark. They are UTF-16 where that mark says so, and else
/// UTF-8.
std::string decode_text(std::string_view bytes);
/// A bad byte does no harm in a comment or a banner. This throws BadInput for one in a value.
void require_utf8(std::string_view value);
/// Replaces each byte that is not part of a UTF-8 character.
std::string valid_utf8(std::string_view text, std::string_view replacement = "\uFFFD");
/// Replaces each character that steers a terminal, or changes the direction of the text around it.
std::string with_controls_replaced(std::string_view text, std::string (*replacement)(char32_t));
/// Ends in an ellipsis where it had more than `most` characters.
std::string shortened(const std::string& text, std::size_t most);
/// In lower case, in any alphabet. Each character stays at its offset, so the few whose two cases differ in length
/// are left as they are.
std::string case_folded(std::string_view text);
/// The columns that it takes on a terminal.
std::size_t display_width(std::string_view text);

}  // namespace hwlimits
