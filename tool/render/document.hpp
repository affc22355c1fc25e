// What a command has to say, apart from any format. Each command builds one document, and each format has one
// writer. Whatever a document holds stays text in every format.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <functional>
#include <map>
#include "judge/verdict.hpp"
#include "result/json.hpp"

namespace hwlimits {

struct TableCell {
  // NOLINTBEGIN(google-explicit-constructor): most cells are only their text.
  TableCell(std::string text = {}, std::string detail = {}, Verdict tone = Verdict::note)
      : text(std::move(text)), detail(std::move(detail)), tone(tone) {}
  TableCell(const char* text) : text(text) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  /// Lesser words that follow the text.
  std::string detail;
  Verdict tone = Verdict::note;
  /// In a header, this keeps the column with the one before it where a table is split.
  bool continues = false;
};

struct TableRow {
  std::vector<TableCell> cells;
  /// A remark under the row.
  std::string note{};
};

struct Table {
  enum class Kind {
    /// Each row names a thing and gives its figures.
    figures,
    /// The same, as one of several small tables that a terminal shows without gaps.
    grid,
    /// Machines side by side.
    sides,
    /// Like cards side by side. A terminal shortens the names of its rows to keep the cards together.
    cards,
    /// Names and values, with no header.
    pairs
  };

  std::vector<TableCell> header;
  Kind kind = Kind::figures;
  std::vector<TableRow> rows{};
  /// Where a terminal is too narrow, a table is split, and each piece repeats so many columns. 0 keeps it whole.
  std::size_t key_columns = 0;
  /// A page folds the table away under these words, if any.
  std::string folded_as{};

  void add(std::vector<TableCell> cells, std::string note = {}) {
    rows.push_back({std::move(cells), std::move(note)});
  }
};

struct Heading {
  std::string text;
  /// A page's navigation lists those of level 2, by this name or else by their text.
  int level = 2;
  std::string short_name{};
};

struct Paragraph {
  std::string text;
  Verdict tone = Verdict::note;
  /// Words that stand out before the text.
  std::string lead{};
  /// In a terminal this starts the first line, and the others are indented to match.
  std::string margin{};
};

struct Item {
  std::string text{};
  Verdict tone = Verdict::note;
  /// With a name, the lines are listed under it.
  std::string name{};
  std::vector<std::string> lines{};
};

using List = std::vector<Item>;

/// A picture that reports/hwlimits/drawing draws, or a file of data. `report` gives each its address.
struct Attachment {
  std::string title;
  std::string caption{};
  /// What to draw; null for a file of data.
  Json drawing{};
  std::string content{};
  std::string address{};
};

using Attachments = std::vector<Attachment>;

/// The answer to the user's question.
struct Answer {
  Verdict verdict;
  std::string text;
  std::vector<std::string> more{};
};

struct Document {
  using Block = std::variant<Heading, Paragraph, List, Table, Attachments>;

  std::string title{};
  std::vector<std::string> about{};
  std::optional<Answer> answer{};
  /// In a terminal the answer then comes last, where it stays on the screen.
  bool answers_last = false;
  std::vector<Block> blocks{};
  bool is_anonymized = false;

  /// Each of these leaves out what is empty, and its heading with it.
  void add(Block block);
  void add(const Heading& heading, Block block);
  void say(std::string text) { add(Paragraph{std::move(text)}); }
  void list(const std::string& heading, const std::vector<std::string>& sentences, Verdict tone = Verdict::note);
  /// Rewrites the answer, each heading, and each sentence of a paragraph or a list.
  void reword(const std::function<std::string(const std::string&)>& change);
};

/// Things that did not happen, with those that share a reason in one item.
class Reasons {
 public:
  void add(const std::string& subject, const std::string& reason);
  List list(Verdict tone = Verdict::note) const;

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::vector<std::string>> subjects_;
};

struct Style {
  bool colour = false;
  std::size_t width = 100;
};

std::string as_text(const Document& document, const Style& style);
std::string as_markdown(const Document& document);
/// Gives only its tables, each under a comment with its heading.
std::string as_latex(const Document& document);
/// Gives a page that loads nothing. `head` and `more_body` are markup of ours.
std::string as_html(const Document& document, const std::string& head = {}, const std::string& more_body = {});

/// For a format without small print, in which a range would otherwise run into its value.
std::string text_with_detail(const TableCell& cell);
/// Gives the columns of a terminal that the whole table takes.
std::size_t width_of(const Table& table);
/// Breaks a text at spaces. The first line starts with `lead`, and the others are indented to match.
std::string wrap(const std::string& lead, const std::string& text, std::size_t width);
/// Escapes a text for an element's content or a quoted attribute.
std::string html_text(const std::string& text);
/// Gives a name that is safe in a file's name and in an address, from text that may hold anything.
std::string slug_of(const std::string& text);

}  // namespace hwlimits
