// A site's folder: which files in it are the site's own, and which must be written again.
#include <algorithm>
#include <iostream>

#include "machine/process.hpp"
#include "report/pages.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A file is the site's own where its head has this tag, which goes on with "index", or "page" and a fingerprint.
constexpr const char* site_tag = R"(<meta name="hwlimits-site" content=")";

bool bears(const Path& file, const std::string& sign) {
  std::error_code error;
  return std::filesystem::is_regular_file(file, error) &&
         read_up_to(file, 16 * KiB).value_or("").find(site_tag + sign) != std::string::npos;
}

bool holds_text(const Path& file, const std::string& text) {
  std::error_code error;
  return std::filesystem::is_regular_file(file, error) && read_up_to(file, text.size() + 1) == text;
}

/// A file that is to be written, with its content.
using SiteChange = std::pair<OutputFile, std::string_view>;

struct SitePage {
  Path file;
  Document document;
  std::string fingerprint{};
  /// Nothing where the file is up to date.
  std::optional<OutputFile> output{};
  /// It counts the pictures that are still to be drawn.
  std::size_t undrawn = 0;
};

/// Claims the page, and gives those of its data that have changed.
std::vector<SiteChange> claim_page(const SiteRequest& site, SitePage& page, OutputGuard& guard) {
  const bool was_in_site = bears(page.file, "page ");
  if (bears(page.file, "page " + page.fingerprint)) {
    guard.keep("--site", page.file);
  } else {
    page.output = guard.derived("--site", "a site", page.file, FileKind::page, was_in_site);
  }
  std::vector<SiteChange> changes;
  for (const Attachment* data : attachments_in(page.document, false)) {
    const Path file = site.folder / data->address;
    if (holds_text(file, data->content)) {
      guard.keep("--site", file);
    } else {
      changes.emplace_back(guard.derived("--site", "a site", file, content_in(data->content).kind, was_in_site),
                           data->content);
    }
  }
  return changes;
}

SitePage site_page(const SiteRequest& site, const JudgedMachine& machine, const std::string& slug,
                   ChartContext context) {
  std::erase_if(context.kernels, [&](const NumberedKernel& kernel) { return kernel.machine != &machine.pooled; });
  SitePage page{site.folder / (slug + ".html"), machine_page(machine, context, true).document};
  page.document.is_anonymized = site.is_anonymized;
  std::string shown = site.version + site.title;
  const Attachments named = data_files(machine, slug);
  const auto files = attachments_in(page.document, false);
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i]->title = named[i].title;
    files[i]->address = "data/" + named[i].title;
  }
  for (const Attachment* picture : attachments_in(page.document, true)) shown += dump(picture->drawing);
  page.fingerprint = fmt::format("{:016x}", std::hash<std::string>()(shown + as_html(page.document)));
  return page;
}

/// A terminal gets one line that updates, and a log a line for each tenth of the pages.
void show_progress(std::size_t done, std::size_t all) {
  if (is_terminal(fileno(stderr))) {
    std::cerr << "\r\x1b[K" << (done < all ? fmt::format("[{}/{}] pages drawn", done, all) : "");
  } else if (done == 0 || 10 * done / all > 10 * (done - 1) / all) {
    std::cerr << fmt::format("[{}/{}] pages drawn\n", done, all);
  }
}

/// Each page is written as soon as its pictures are there, so that a run that is stopped need not draw it again.
void draw_pages(const SiteRequest& site, const std::vector<SitePage*>& pages) {
  std::size_t done = 0;
  const auto write = [&](SitePage& page) {
    const std::string way_back = fmt::format("<nav><a href=\"index.html\">← {}</a></nav>\n", html_text(site.title));
    const std::string html = as_html(page.document, fmt::format("{}page {}\">\n", site_tag, page.fingerprint));
    page.output->write(replaced(html, "<header>\n", "<header>\n" + way_back));
    for (Attachment* picture : attachments_in(page.document, true)) picture->address = std::string();
    show_progress(++done, pages.size());
  };
  if (!pages.empty()) show_progress(0, pages.size());
  std::vector<Json> requests;
  std::vector<std::pair<SitePage*, Attachment*>> owners;
  for (SitePage* page : pages) {
    for (Attachment* picture : attachments_in(page->document, true)) {
      requests.push_back({{"drawing", picture->drawing}, {"format", "svg"}});
      owners.emplace_back(page, picture);
      ++page->undrawn;
    }
    if (page->undrawn == 0) write(*page);
  }
  draw(requests, [&](std::size_t index, const std::string& svg) {
    owners[index].second->address = data_address("image/svg+xml", svg);
    if (--owners[index].first->undrawn == 0) write(*owners[index].first);
  });
}

}  // namespace

void write_site(const SiteRequest& request, const std::vector<JudgedMachine>& machines, const ChartContext& context,
                OutputGuard& guard) {
  std::vector<std::string> names;
  for (const auto& machine : machines) names.push_back(machine.pooled.name);
  const auto slugs = distinct_slugs(names);
  std::vector<SitePage> pages;
  for (std::size_t m = 0; m < machines.size(); ++m)
    pages.push_back(site_page(request, machines[m], slugs[m], context));

  if (std::error_code error;
      !has_folder(request.folder / "data") && std::filesystem::exists(request.folder / "data", error))
    throw BadInput("--site: {} is not part of a site that hwlimits wrote; move it, or choose another name",
                   (request.folder / "data").string());
  make_folder(request.folder / "data");
  std::vector<SitePage*> stale;
  std::vector<SiteChange> changes;
  for (auto& page : pages) {
    append(changes, claim_page(request, page, guard));
    if (page.output) stale.push_back(&page);
  }
  const Path index_file = request.folder / "index.html";
  const std::string index = site_index(request, machines, slugs, context.vocabulary);
  const OutputFile index_output =
      guard.derived("--site", "a site", index_file, FileKind::page, bears(index_file, "index"));
  if (!holds_text(index_file, index)) changes.emplace_back(index_output, index);
  if (request.is_anonymized) guard.require_no_names_left("--site", request.folder);

  draw_pages(request, stale);
  for (auto& [file, content] : changes) file.write(content);
  std::cerr << fmt::format("Pages: {} drawn, {} unchanged\n", stale.size(), pages.size() - stale.size());

  // The data of a machine that an earlier run listed may be its only copy, so it stays.
  std::vector<std::string> left;
  for (const auto& file : list_folder(request.folder)) {
    if (!contains(slugs, file.stem().string()) && file.extension() == ".html" && bears(file, "page "))
      left.push_back(file.filename().string());
  }
  if (!left.empty())
    std::cerr << printable("No longer listed, but still in the folder with their data: " + first_few(left, 3))
              << '\n';
}

}  // namespace hwlimits
