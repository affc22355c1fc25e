// The documents of `hwlimits report`, and their way into files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "outputs/guard.hpp"
#include "render/outputs.hpp"
#include "report/charts.hpp"

namespace hwlimits {

struct Page {
  Document document;
  /// An exported figure says with these words what was measured.
  std::string subject;
};

/// A page of a site has only the headline charts, since matplotlib draws only a few a second.
Page machine_page(const JudgedMachine& machine, const ChartContext& context, bool is_in_site = false);
Page comparison_page(const std::vector<JudgedMachine>& machines, const Comparison& comparison,
                     const ChartContext& context);
Page fleet_page(const Fleet& fleet, const FleetVerdict& verdict);
/// Each machine's runs are in the order of their dates.
Page history_page(const std::vector<Machine>& machines, const Vocabulary& vocabulary);
Page profile_page(const profiling::Profile& profile);

/// Gives one line on the hardware and the measurement.
std::string about_machine(const JudgedMachine& machine);
/// Gives each run's file, named after `stem`.
Attachments data_files(const JudgedMachine& machine, const std::string& stem);
/// Makes a slug of each name, with a number where that is taken. None is "index", which a site needs for itself.
std::vector<std::string> distinct_slugs(const std::vector<std::string>& names);

/// Gives the pictures, or else the files of data.
std::vector<Attachment*> attachments_in(Document& document, bool are_pictures);

/// Has Python draw each request, and hands over each file's bytes in their order, as they come. Nothing else in
/// hwlimits needs Python.
void draw(const std::vector<Json>& requests, const std::function<void(std::size_t, const std::string&)>& take);
std::string data_address(const char* media_type, const std::string& content);

struct PageFile {
  /// It is relative to the page's folder, and empty for the page itself.
  std::string name;
  std::string content;
  FileKind kind;
};

/// How figures are exported.
struct FigureStyle {
  std::string format = "svg";
  /// In inches. Without them, a figure takes what its content needs.
  std::optional<double> width{};
  std::optional<double> height{};
  double dots_per_inch = 160;
  /// It has no title and no caption, since a paper has its own.
  bool is_bare = false;

  /// Throws BadInput.
  void set_size(const std::string& text);
};

std::string html_page(Document document);
/// Gives the page, and its figures and data in a folder beside it.
std::vector<PageFile> markdown_files(Page page, const std::string& stem, FigureStyle style);
std::vector<PageFile> figure_files(Page page, const FigureStyle& style);

struct SiteRequest {
  Path folder;
  std::string title;
  bool is_anonymized;
  /// Another version draws every page afresh.
  std::string version;
  Basis basis;
};

/// Writes an index, and a page and the data of each machine. It draws only what has changed, and says so on
/// standard error. Throws BadInput, before it writes anything, where a file is in the way.
void write_site(const SiteRequest& request, const std::vector<JudgedMachine>& machines, const ChartContext& context,
                OutputGuard& guard);
/// Gives the index's table, and the figures from which its script ranks the machines and compares two.
std::string site_index(const SiteRequest& site, const std::vector<JudgedMachine>& machines,
                       const std::vector<std::string>& slugs, const Vocabulary& vocabulary);

}  // namespace hwlimits
