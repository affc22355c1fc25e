// The way to the Python package that draws, and from a page to its files.
#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <iostream>
#include <set>
#include <thread>

#include "formats/signature.hpp"
#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "report/pages.hpp"
#include "support/command_line.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr double most_drawing_seconds = 3600;

/// Python would otherwise import from the working folder first.
std::vector<std::string> python_command(const std::string& python, const std::string& program) {
  return {python, "-B", "-c", "import sys; sys.path = [folder for folder in sys.path if folder]; " + program};
}

std::string find_python() {
  std::vector<std::string> candidates = python_commands();
  // That is the one of the pip or conda environment which holds this program, active or not.
  if (const std::string own = program_beside("python3").string(); program_exists(own))
    candidates.insert(candidates.begin(), own);
  if (const auto chosen = environment("HWLIMITS_PYTHON"); !chosen.empty()) candidates = {chosen};
  for (const auto& python : candidates) {
    const char* has_library = "from importlib.util import find_spec; sys.exit(not find_spec('matplotlib'))";
    if (Child(python_command(python, has_library)).finish(60).succeeded()) return python;
  }
  throw Error(
      "a report needs Python 3 with matplotlib, and {} lacks it; install it, set HWLIMITS_PYTHON, or draw the "
      "result on another machine",
      join(candidates, " or "));
}

/// Gives a part of an address in which nothing is left for Markdown to misread.
std::string percent_encoded(const std::string& name) { return replaced(file_name_for(name), "_", "%5F"); }

/// Each stands alone, with its title and what was measured above it.
std::vector<PageFile> exported_figures(Page& page, const FigureStyle& style, bool with_captions) {
  const auto pictures = attachments_in(page.document, true);
  std::vector<std::string> titles;
  std::vector<Json> requests;
  for (const Attachment* picture : pictures) {
    titles.push_back(picture->title);
    requests.push_back({{"drawing", picture->drawing},
                        {"format", style.format},
                        {"width", style.width.value_or(0)},
                        {"height", style.height.value_or(0)},
                        {"dpi", style.dots_per_inch},
                        {"is_bare", style.is_bare},
                        {"title", picture->title},
                        {"subject", page.subject},
                        {"signature", signature_of(page.document.is_anonymized)},
                        {"caption", with_captions ? picture->caption : ""}});
  }
  const auto slugs = distinct_slugs(titles);
  std::vector<PageFile> files;
  draw(requests, [&](std::size_t index, const std::string& content) {
    files.push_back({slugs[index] + "." + style.format, content, FileKind::figure});
    pictures[index]->address = files.back().name;
  });
  return files;
}

}  // namespace

void FigureStyle::set_size(const std::string& text) {
  static const Pattern form(R"(^\s*([0-9.,]+)\s*(?:(?:x|×)\s*([0-9.,]+)\s*)?(in|cm|mm|pt)\s*$)");
  static const std::map<std::string, double> to_an_inch{{"in", 1}, {"cm", 2.54}, {"mm", 25.4}, {"pt", 72}};
  const auto parts = form.search(lower_case(text));
  if (parts.empty())
    throw BadInput(R"(--figure-size: "{}" is no size; write it with its unit, as in 3.5in or 120x80mm)", text);
  const auto inches = [&](const std::string& number) {
    const double length = parse_flag("--figure-size", number, unit::number, 0) / to_an_inch.at(parts[3]);
    if (length < 1.5 || length > 20) throw BadInput("--figure-size: each side must be from 1.5 to 20 inches");
    return length;
  };
  width = inches(parts[1]);
  if (!parts[2].empty()) height = inches(parts[2]);
}

std::vector<std::string> distinct_slugs(const std::vector<std::string>& names) {
  std::set<std::string> taken{"index"};
  std::vector<std::string> slugs;
  for (const auto& name : names) {
    slugs.push_back(slug_of(name));
    for (int number = 2; !taken.insert(slugs.back()).second; ++number)
      slugs.back() = fmt::format("{}-{}", slug_of(name), number);
  }
  return slugs;
}

std::vector<Attachment*> attachments_in(Document& document, bool are_pictures) {
  std::vector<Attachment*> found;
  for (auto& block : document.blocks) {
    auto* attachments = std::get_if<Attachments>(&block);
    if (attachments == nullptr || attachments->front().drawing.is_null() == are_pictures) continue;
    for (auto& attachment : *attachments) found.push_back(&attachment);
  }
  return found;
}

void draw(const std::vector<Json>& requests, const std::function<void(std::size_t, const std::string&)>& take) {
  if (requests.empty()) return;
  // From here on there are children to end. Until now a signal ended the program at once, even within a read.
  catch_stop_signals();
  auto command = python_command(find_python(),
                                "sys.path.insert(0, sys.argv[1]); from hwlimits.drawing.main import main; main()");
  command.push_back((own_executable().parent_path().parent_path() / "share/hwlimits").string());
  Child python(command, dump({{"workers", std::thread::hardware_concurrency()}, {"requests", requests}}));
  std::size_t done = 0;
  const auto take_all = [&](const std::vector<std::string>& lines) {
    for (const auto& line : lines) {
      if (done < requests.size()) take(done++, boost::algorithm::unhex(trim(line)));
    }
  };
  const Outcome outcome = python.finish(most_drawing_seconds, [&] { take_all(python.take_lines(0)); });
  if (!outcome.succeeded()) throw Error("drawing the report {}", outcome.describe());
  for (const auto& line : split(outcome.errors, '\n')) {
    if (line.starts_with("hwlimits: ")) std::cerr << printable(line) << '\n';
  }
  take_all(split(outcome.output, '\n'));
  if (done < requests.size())
    throw Error("drawing the report gave {} of its {}", done, counted(requests.size(), "chart"));
}

std::string data_address(const char* media_type, const std::string& content) {
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
  const std::string digits(Base64(content.begin()), Base64(content.end()));
  return fmt::format("data:{};base64,{}{}", media_type, digits, std::string((4 - digits.size() % 4) % 4, '='));
}

std::string html_page(Document document) {
  const auto pictures = attachments_in(document, true);
  std::vector<Json> requests;
  for (const Attachment* picture : pictures) requests.push_back({{"drawing", picture->drawing}, {"format", "svg"}});
  draw(requests, [&](std::size_t index, const std::string& svg) {
    pictures[index]->address = data_address("image/svg+xml", svg);
  });
  for (Attachment* file : attachments_in(document, false))
    file->address = data_address("application/json", file->content);
  return as_html(document);
}

std::vector<PageFile> markdown_files(Page page, const std::string& stem, FigureStyle style) {
  // No Markdown viewer shows a PDF in place, and the text has the captions.
  if (style.format == "pdf") style.format = "svg";
  auto files = exported_figures(page, style, false);
  for (Attachment* file : attachments_in(page.document, false)) {
    files.push_back({file->title, file->content, content_in(file->content).kind});
    file->address = file->title;
  }
  const std::string folder = stem + "-files";
  for (auto& file : files) file.name.insert(0, folder + "/");
  for (const bool are_pictures : {true, false}) {
    for (Attachment* one : attachments_in(page.document, are_pictures))
      one->address.insert(0, percent_encoded(folder) + "/");
  }
  files.push_back({"", as_markdown(page.document) + "\n" + markdown_signature(page.document.is_anonymized) + "\n",
                   FileKind::page});
  return files;
}

std::vector<PageFile> figure_files(Page page, const FigureStyle& style) {
  return exported_figures(page, style, true);
}

}  // namespace hwlimits
