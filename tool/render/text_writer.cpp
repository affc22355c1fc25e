// Writes a document for a terminal. Everything that passes through here loses its control characters.
#include <algorithm>
#include <set>

#include "render/document.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

std::string cell_text(const TableCell& cell) {
  return printable(cell.detail.empty() ? cell.text : cell.text + " " + cell.detail);
}

std::vector<std::size_t> column_widths(const Table& table) {
  std::vector<std::size_t> widths;
  const auto measure = [&](const std::vector<TableCell>& cells) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i)
      widths[i] = std::max(widths[i], display_width(cell_text(cells[i])));
  };
  measure(table.header);
  for (const auto& row : table.rows) measure(row.cells);
  return widths;
}

/// Gives the key columns with those from `first` up to `last`.
Table piece_of(Table table, std::size_t first, std::size_t last) {
  const auto cut = [&](std::vector<TableCell>& cells) {
    cells.resize(last);
    cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(table.key_columns),
                cells.begin() + static_cast<std::ptrdiff_t>(first));
  };
  cut(table.header);
  for (auto& row : table.rows) cut(row.cells);
  return table;
}

/// A card's figures matter more than the end of their name, unless that end tells two rows apart.
void shorten_names(Table& table, std::size_t width) {
  constexpr std::size_t narrowest = 34;
  const std::size_t figures = width_of(table) - column_widths(table).front();
  const std::size_t room = std::max(width, figures + narrowest) - figures;
  std::vector<TableRow> rows = table.rows;
  std::set<std::string> names;
  for (auto& row : rows) {
    TableCell& name = row.cells.front();
    if (display_width(cell_text(name)) > room)
      name.text = shortened(name.text, room - 2 - std::min<std::size_t>(display_width(name.detail), 16));
    if (!names.insert(cell_text(name)).second) return;
  }
  table.rows = rows;
}

class TextWriter {
 public:
  explicit TextWriter(const Style& style) : style_(style) {}

  std::string write(const Document& document) {
    if (document.answer && !document.answers_last) write(*document.answer);
    if (!document.title.empty()) text_ += marked(wrap("", document.title, style_.width), bold);
    for (const auto& line : document.about) text_ += wrap("", line, style_.width);
    for (const auto& block : document.blocks) {
      std::visit([this](const auto& held) { write(held); }, block);
      last_ = &block;
    }
    if (document.answer && document.answers_last) {
      leave_gap();
      write(*document.answer);
    }
    return text_;
  }

 private:
  static constexpr const char* bold = "\x1b[1m";
  static constexpr const char* alert = "\x1b[33m";

  /// The mark ends with the text's last line, and not on the next.
  std::string marked(const std::string& lines, const char* mark) const {
    return style_.colour ? mark + lines.substr(0, lines.size() - 1) + "\x1b[0m\n" : lines;
  }
  std::string toned(const std::string& lines, Verdict tone) const {
    return is_amiss(tone) ? marked(lines, alert) : lines;
  }

  template <class Kind>
  bool follows() const {
    return last_ != nullptr && std::holds_alternative<Kind>(*last_);
  }
  void leave_gap() { text_ += text_.empty() ? "" : "\n"; }

  void write(const Answer& answer) {
    text_ += marked(wrap("", answer.text, style_.width), is_amiss(answer.verdict) ? alert : bold);
    // These may be copied into a command, so they stay in one piece.
    for (const auto& line : answer.more) text_ += printable(line) + "\n";
  }

  void write(const Heading& heading) {
    leave_gap();
    text_ += marked(printable(heading.text) + "\n", bold);
  }

  void write(const Paragraph& paragraph) {
    if (!paragraph.lead.empty()) write(Heading{paragraph.lead});
    if (paragraph.lead.empty() && (follows<Table>() || follows<List>())) leave_gap();
    text_ += toned(wrap(paragraph.margin, paragraph.text, style_.width), paragraph.tone);
  }

  void write(const List& items) {
    for (const auto& item : items) {
      const char* mark = item.tone == Verdict::fail ? " !! " : "  ! ";
      if (!item.name.empty()) text_ += toned("  " + printable(item.name) + "\n", item.tone);
      if (!item.text.empty())
        text_ += toned(wrap(is_amiss(item.tone) ? mark : "  - ", item.text, style_.width), item.tone);
      for (const auto& line : item.lines) text_ += wrap("    - ", line, style_.width);
    }
  }

  void write(const Attachments& /*only_for_pages*/) {}

  void write(Table table) {
    const bool is_compact = table.kind == Table::Kind::grid || table.kind == Table::Kind::cards;
    const bool continues_grids =
        is_compact && follows<Table>() && std::get<Table>(*last_).kind == Table::Kind::grid;
    if (!follows<Heading>() && !continues_grids) leave_gap();
    for (auto& row : table.rows) row.cells.front().text.insert(0, is_compact ? "  " : "");
    if (table.kind == Table::Kind::cards) shorten_names(table, style_.width);
    if (table.key_columns == 0) return write_rows(table);

    std::size_t first = table.key_columns;
    std::size_t fitting = first;
    for (std::size_t last = first + 1; last <= table.header.size(); ++last) {
      if (last < table.header.size() && table.header[last].continues) continue;
      if (fitting > first && width_of(piece_of(table, first, last)) > style_.width) {
        write_rows(piece_of(table, std::exchange(first, fitting), fitting));
        if (!is_compact) leave_gap();
      }
      fitting = last;
    }
    write_rows(piece_of(table, first, fitting));
  }

  void write_rows(const Table& table) {
    const auto widths = column_widths(table);
    const auto line_of = [&](const std::vector<TableCell>& cells) {
      std::string line;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::string text = cell_text(cells[i]);
        line += text + std::string(widths[i] - display_width(text) + 2, ' ');
      }
      return line.erase(line.find_last_not_of(' ') + 1) + "\n";
    };
    if (!table.header.empty()) text_ += marked(line_of(table.header), bold);
    for (const auto& row : table.rows) {
      text_ += toned(line_of(row.cells), std::ranges::max(row.cells, {}, &TableCell::tone).tone);
      if (!row.note.empty()) text_ += wrap("    ", row.note, style_.width);
    }
  }

  Style style_;
  std::string text_;
  const Document::Block* last_ = nullptr;
};

}  // namespace

std::size_t width_of(const Table& table) {
  std::size_t width = 0;
  for (const std::size_t column : column_widths(table)) width += column + 2;
  return std::max<std::size_t>(width, 2) - 2;
}

std::string wrap(const std::string& lead, const std::string& text, std::size_t width) {
  std::string wrapped = printable(lead);
  const std::size_t indent = display_width(wrapped);
  std::size_t column = indent;
  for (const auto& word : split(printable(text), ' ')) {
    if (column > indent && column + 1 + display_width(word) > width) {
      wrapped += "\n" + std::string(indent, ' ');
      column = indent;
    }
    const std::string piece = column > indent ? " " + word : word;
    wrapped += piece;
    column += display_width(piece);
  }
  return wrapped + "\n";
}

std::string as_text(const Document& document, const Style& style) { return TextWriter(style).write(document); }

}  // namespace hwlimits
