// Writes a document as one page that loads nothing.
#include "formats/signature.hpp"
#include "render/document.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

constexpr const char* style_sheet =
#include "page.inc"
    ;

/// Gives the style sheet's class for a tone.
const char* class_of(Verdict tone) {
  if (tone == Verdict::note || tone == Verdict::not_judged) return "plain";
  if (tone == Verdict::pass) return "pass";
  return tone == Verdict::fail ? "fail" : "warning";
}

std::string element(const char* tag, const std::string& text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, html_text(text));
}

std::string html_of(const Heading& heading) {
  const std::string id = heading.level == 2 ? fmt::format(R"( id="{}")", slug_of(heading.text)) : "";
  return fmt::format("<h{0}{1}>{2}</h{0}>\n", heading.level, id, html_text(heading.text));
}

std::string html_of(const Paragraph& paragraph) {
  const bool stands_out = is_amiss(paragraph.tone) || !paragraph.lead.empty();
  return fmt::format(
      "<p{}>{}{}</p>\n", stands_out ? fmt::format(R"( class="box {}")", class_of(paragraph.tone)) : "",
      paragraph.lead.empty() ? "" : element("strong", paragraph.lead + ".") + " ", html_text(paragraph.text));
}

std::string html_of(const List& items) {
  std::string html;
  for (const auto& item : items) {
    std::string lines;
    for (const auto& line : item.lines) lines += element("li", line);
    const std::string content =
        element("strong", item.name) + html_text(item.text) + (lines.empty() ? "" : "<ul>" + lines + "</ul>");
    const char* label = item.tone == Verdict::fail ? "Fault." : "Warning.";
    html += is_amiss(item.tone) ? fmt::format("<li class=\"box {}\"><strong>{}</strong> {}</li>\n",
                                              class_of(item.tone), label, content)
                                : "<li>" + content + "</li>\n";
  }
  return "<ul>\n" + html + "</ul>\n";
}

std::string html_of(const Table& table) {
  const auto row_of = [](const std::vector<TableCell>& cells, const char* tag) {
    std::string html;
    for (const auto& cell : cells) {
      const std::string tone = cell.tone == Verdict::note ? "" : fmt::format(R"( class="{}")", class_of(cell.tone));
      html += fmt::format("<{0}{1}>{2}{3}</{0}>", tag, tone, html_text(cell.text),
                          cell.detail.empty() ? "" : " " + element("small", cell.detail));
    }
    return "<tr>" + html + "</tr>\n";
  };
  constexpr std::array kinds{"figures", "figures", "sides", "cards", "pairs"};
  std::string html = fmt::format("<table class=\"{}\">\n", kinds.at(static_cast<std::size_t>(table.kind)));
  if (!table.header.empty()) html += "<thead>" + row_of(table.header, "th") + "</thead>\n";
  for (const auto& row : table.rows) {
    html += row_of(row.cells, "td");
    if (!row.note.empty())
      html += fmt::format("<tr class=\"note\"><td colspan=\"{}\">{}</td></tr>\n", row.cells.size(),
                          html_text(row.note));
  }
  html += "</table>\n";
  return table.folded_as.empty()
             ? html
             : fmt::format("<details>{}\n{}</details>\n", element("summary", table.folded_as), html);
}

std::string html_of(const Attachments& attachments) {
  std::string html;
  for (const auto& one : attachments) {
    html += fmt::format(
        fmt::runtime(
            one.drawing.is_null()
                ? "<a download=\"{0}\" href=\"{2}\">{0}</a>\n"
                : "<figure><h4>{0}</h4><img src=\"{2}\" alt=\"{0}. {1}\"><figcaption>{1}</figcaption></figure>\n"),
        html_text(one.title), html_text(one.caption), one.address);
  }
  return fmt::format("<div class=\"{}\">\n{}</div>\n", attachments.front().drawing.is_null() ? "files" : "pictures",
                     html);
}

std::string header_of(const Document& document) {
  std::string html = element("h1", document.title) + "\n";
  if (const auto& answer = document.answer) {
    html += fmt::format("<p class=\"box verdict {}\">{}</p>\n", class_of(answer->verdict), html_text(answer->text));
    for (const auto& line : answer->more) html += element("p", line);
  }
  for (const auto& line : document.about) html += element("p", line);
  std::vector<std::string> links;
  for (const auto& block : document.blocks) {
    const auto* heading = std::get_if<Heading>(&block);
    if (heading == nullptr || heading->level != 2) continue;
    links.push_back(fmt::format(R"(<a href="#{}">{}</a>)", slug_of(heading->text),
                                html_text(heading->short_name.empty() ? heading->text : heading->short_name)));
  }
  return links.empty() ? html : fmt::format("{}\n<nav aria-label=\"Sections\">{}</nav>\n", html, join(links, ""));
}

}  // namespace

std::string html_text(const std::string& text) {
  std::string escaped = printable(valid_utf8(text));
  for (const auto& [letter, entity] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    escaped = replaced(escaped, letter, entity);
  return escaped;
}

std::string as_html(const Document& document, const std::string& head, const std::string& more_body) {
  std::string body;
  for (const auto& block : document.blocks)
    body += std::visit([](const auto& held) { return html_of(held); }, block);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="{}">
{}{}">
{}<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
</head>
<body>
<header>
{}</header>
<main>
{}{}</main>
</body>
</html>
)",
                     signature_of(document.is_anonymized), page_policy,
                     more_body.find("<script>") != std::string::npos ? "; script-src 'unsafe-inline'" : "", head,
                     html_text(document.title), style_sheet, header_of(document), body, more_body);
}

}  // namespace hwlimits
