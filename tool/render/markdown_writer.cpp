// Writes a document as Markdown.
#include "render/document.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string markdown_text(const std::string& text) {
  // Inside a word an underscore is no emphasis, and metrics' names are full of them.
  static const Pattern special(R"([\\`*\[\]|$~#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9]))");
  return replaced(html_text(special.replace(text, "\\$&")), "&quot;", "\"");
}

std::string strong(const std::string& text) { return "**" + markdown_text(text) + "**"; }

std::string markdown_of(const Heading& heading) {
  return fmt::format("{} {}\n", std::string(heading.level, '#'), markdown_text(heading.text));
}

std::string markdown_of(const Paragraph& paragraph) {
  const std::string lead = paragraph.lead.empty() ? "" : strong(paragraph.lead + ".") + " ";
  return (is_amiss(paragraph.tone) ? "> " : "") + lead + markdown_text(paragraph.text) + "\n";
}

std::string markdown_of(const List& items) {
  std::string text;
  for (const auto& item : items) {
    const char* if_amiss = item.tone == Verdict::fail ? "At fault: " : "Warning: ";
    text += fmt::format("- {}{}{}\n", is_amiss(item.tone) ? if_amiss : "",
                        item.name.empty() ? "" : strong(item.name), markdown_text(item.text));
    for (const auto& line : item.lines) text += "  - " + markdown_text(line) + "\n";
  }
  return text;
}

/// Notes get a column of their own, and so do the details under a header that names them.
std::string markdown_of(const Table& table) {
  std::vector<TableCell> header = table.header;
  header.resize(
      std::ranges::max(table.rows, {}, [](const TableRow& row) { return row.cells.size(); }).cells.size());
  const bool has_notes = std::ranges::any_of(table.rows, [](const TableRow& row) { return !row.note.empty(); });
  const auto line_of = [&](TableRow row) {
    row.cells.resize(header.size());
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < header.size(); ++i) {
      const TableCell& cell = row.cells[i];
      const bool has_own_column = !header[i].detail.empty();
      const std::string text = has_own_column ? cell.text : text_with_detail(cell);
      texts.push_back(is_amiss(cell.tone) ? strong(text) : markdown_text(text));
      if (has_own_column) texts.push_back(markdown_text(cell.detail));
    }
    if (has_notes) texts.push_back(markdown_text(row.note));
    return texts;
  };
  const auto titles = line_of({header, "Remarks"});
  std::string text = table.folded_as.empty() ? "" : markdown_text(table.folded_as) + "\n\n";
  text +=
      fmt::format("| {} |\n|{}|\n", join(titles, " | "), join(std::vector<std::string>(titles.size(), "---"), "|"));
  for (const auto& row : table.rows) text += fmt::format("| {} |\n", join(line_of(row), " | "));
  return text;
}

std::string markdown_of(const Attachments& attachments) {
  std::vector<std::string> texts;
  for (const auto& one : attachments) {
    const std::string link = fmt::format("[{}]({})\n", markdown_text(one.title), one.address);
    texts.push_back(one.drawing.is_null()
                        ? link
                        : fmt::format("{}\n\n!{}\n{}\n", strong(one.title), link, markdown_text(one.caption)));
  }
  return join(texts, "\n");
}

}  // namespace

std::string as_markdown(const Document& document) {
  std::vector<std::string> parts;
  if (!document.title.empty()) parts.push_back(markdown_of(Heading{document.title, 1}));
  if (document.answer) {
    parts.push_back(strong(document.answer->text) + "\n");
    for (const auto& line : document.answer->more) parts.push_back(markdown_of(Paragraph{line}));
  }
  for (const auto& line : document.about) parts.push_back(markdown_of(Paragraph{line}));
  for (const auto& block : document.blocks)
    parts.push_back(std::visit([](const auto& held) { return markdown_of(held); }, block));
  return join(parts, "\n");
}

}  // namespace hwlimits
