#include "render/document.hpp"

#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

bool is_empty(const Heading& /*heading*/) { return false; }
bool is_empty(const Paragraph& paragraph) { return paragraph.text.empty() && paragraph.lead.empty(); }
bool is_empty(const Table& table) { return table.rows.empty(); }
bool is_empty(const auto& items) { return items.empty(); }

}  // namespace

void Document::add(Block block) {
  if (!std::visit([](const auto& held) { return is_empty(held); }, block)) blocks.push_back(std::move(block));
}

void Document::add(const Heading& heading, Block block) {
  const auto start = std::ssize(blocks);
  add(std::move(block));
  if (std::ssize(blocks) > start && !heading.text.empty()) blocks.insert(blocks.begin() + start, heading);
}

void Document::list(const std::string& heading, const std::vector<std::string>& sentences, Verdict tone) {
  List items;
  for (const auto& sentence : sentences) items.push_back({sentence, tone});
  add({heading}, items);
}

void Document::reword(const std::function<std::string(const std::string&)>& change) {
  if (answer) {
    answer->text = change(answer->text);
    for (auto& line : answer->more) line = change(line);
  }
  for (auto& block : blocks) {
    if (auto* heading = std::get_if<Heading>(&block)) heading->text = change(heading->text);
    if (auto* paragraph = std::get_if<Paragraph>(&block)) paragraph->text = change(paragraph->text);
    auto* items = std::get_if<List>(&block);
    if (items == nullptr) continue;
    for (auto& item : *items) {
      item.text = change(item.text);
      for (auto& line : item.lines) line = change(line);
    }
  }
}

void Reasons::add(const std::string& subject, const std::string& reason) {
  if (!subjects_.contains(reason)) order_.push_back(reason);
  subjects_[reason].push_back(subject);
}

List Reasons::list(Verdict tone) const {
  List items;
  for (const auto& reason : order_) {
    const auto& subjects = subjects_.at(reason);
    items.push_back({fmt::format("{}: {}", first_few(subjects, subjects.size() > 4 ? 1 : 4), reason), tone});
  }
  return items;
}

std::string text_with_detail(const TableCell& cell) {
  if (cell.detail.empty() || cell.text.empty()) return cell.text + cell.detail;
  if (cell.detail.starts_with("±") || cell.detail.starts_with('[')) return cell.text + " " + cell.detail;
  return cell.detail.ends_with(')') ? cell.text + ", " + cell.detail : cell.text + " (" + cell.detail + ")";
}

std::string slug_of(const std::string& text) {
  static const Pattern others("[^a-z0-9]+");
  const std::string slug = join(split(others.replace(lower_case(text), "-").substr(0, 60), '-'), "-");
  return slug.empty() ? "unnamed" : slug;
}

}  // namespace hwlimits
