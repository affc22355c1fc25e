// Writes a document's tables as LaTeX that needs no package.
#include "render/document.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

std::string latex_text(const std::string& text) {
  // One pass takes all that TeX would obey, so that none of our own commands is escaped again.
  static const Pattern special(R"([#$%&_{}\\^~<>|"\[\]*])");
  std::string latex = special.replace(printable(valid_utf8(text)), "\x01$&");
  static const std::pair<const char*, const char*> commands[]{{"\\", R"(\textbackslash{})"},
                                                              {"^", R"(\textasciicircum{})"},
                                                              {"~", R"(\textasciitilde{})"},
                                                              {"<", R"(\textless{})"},
                                                              {">", R"(\textgreater{})"},
                                                              {"|", R"(\textbar{})"},
                                                              {"\"", "''"},
                                                              {"[", "{[}"},
                                                              {"]", "{]}"},
                                                              {"*", "{*}"}};
  for (const auto& [letter, command] : commands) latex = replaced(latex, std::string("\x01") + letter, command);
  static const std::pair<const char*, const char*> signs[]{
      {"\x01", "\\"},     {"µ", R"($\mu$)"},   {"±", R"($\pm$)"},    {"×", R"($\times$)"}, {"≥", R"($\geq$)"},
      {"≤", R"($\leq$)"}, {"·", R"($\cdot$)"}, {"…", R"(\ldots{})"}, {"–", "--"}};
  for (const auto& [sign, command] : signs) latex = replaced(latex, sign, command);
  return latex;
}

std::string latex_of(const Table& table) {
  std::size_t columns = table.header.size();
  for (const auto& row : table.rows) columns = std::max(columns, row.cells.size());
  const auto line_of = [](const std::vector<TableCell>& cells) {
    std::vector<std::string> texts;
    for (const auto& cell : cells) texts.push_back(latex_text(trim(text_with_detail(cell))));
    return join(texts, " & ") + " \\\\\n";
  };
  const char others = table.kind == Table::Kind::pairs ? 'l' : 'r';
  std::string latex = fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\n", std::string(columns - 1, others));
  if (!table.header.empty()) latex += line_of(table.header) + "\\hline\n";
  for (const auto& row : table.rows) {
    latex += line_of(row.cells);
    if (!row.note.empty())
      latex += fmt::format("\\multicolumn{{{}}}{{p{{0.8\\linewidth}}}}{{\\footnotesize {}}} \\\\\n", columns,
                           latex_text(row.note));
  }
  return latex + "\\hline\n\\end{tabular}\n";
}

}  // namespace

std::string as_latex(const Document& document) {
  std::vector<std::string> parts;
  std::string heading = document.title;
  for (const auto& block : document.blocks) {
    if (const auto* next = std::get_if<Heading>(&block)) heading = next->text;
    if (const auto* table = std::get_if<Table>(&block))
      parts.push_back(fmt::format("% {}\n{}", printable(valid_utf8(heading)), latex_of(*table)));
  }
  return join(parts, "\n");
}

}  // namespace hwlimits
