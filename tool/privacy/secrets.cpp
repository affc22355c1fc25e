#include "privacy/secrets.hpp"

#include "support/error.hpp"
#include "support/hostlist.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

constexpr std::size_t longest_word = 300;
constexpr const char* removed = "[removed]";
constexpr const char* delimiters = " \t\n\"'`()[]<>,;=";

bool looks_private(const std::string& word) {
  static const Pattern ending("[.:]+$");
  static const Pattern no_path(R"(/|([^/\\~]*[^/\\:.])?/s|[^/\\~.:]+/cycle|I/O|N/A)");
  static const Pattern path(R"(^~|[/\\])");
  // These are IPv4, IPv6 or MAC, mail, a port that udev has named after its MAC address, and a UUID.
  static const Pattern address(R"(^([\d:]*\.){3}[\d.:]*$|^([[:xdigit:].%]*:){2}[[:xdigit:]:.%]*$|@|)"
                               R"(^([^\dx][^x]{0,3})?x[\da-f]{12}|^(?=.{36})([^-]*-){4})");
  const std::string bare = ending.replace(word, "");
  return (path.occurs_in(bare) && !no_path.matches(bare)) || address.occurs_in(bare);
}

bool is_word_part(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

/// `phrase` is in lower case.
std::string with_phrase_removed(const std::string& text, const std::string& phrase) {
  const std::string folded = case_folded(text);
  std::string changed;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = folded.find(phrase, at)) != std::string::npos;) {
    const std::size_t end = at + phrase.size();
    const bool whole = (at == 0 || !is_word_part(text[at - 1])) && (end == text.size() || !is_word_part(text[end]));
    if (whole) changed.append(text, copied, at - copied).append(removed);
    if (whole) copied = end;
    at = whole ? end : at + 1;
  }
  return changed.append(text, copied);
}

/// After the way that a child ended, a message quotes what it printed. A launcher's complaint can name any host,
/// account or partition, and none of them need occur elsewhere.
std::string without_quoted_output(const std::string& text) {
  std::size_t ending = std::string::npos;
  for (const char* words : {"ended with status ", "was killed by signal ", "crashed with exception ",
                            "did not finish in time and was stopped"})
    ending = std::min(ending, text.find(words));
  const std::size_t quote = text.find(": ", ending);
  return quote == std::string::npos ? text : text.substr(0, quote + 2) + removed;
}

/// A partition, a switch or a machine may have such a name. It tells nothing, and messages need these words.
bool is_common_word(const std::string& word) {
  static const auto common = split(
      "cpu gpu memory disk mpi core cores socket node nodes numa switch none all yes no self block cyclic "
      "env ssh sh mpirun mpiexec srun pmix pmi2 pml btl ob1 ucx tcp {nodes} {count}",
      ' ');
  return contains(common, word);
}

}  // namespace

std::vector<std::string> names_in_hostlist(const std::string& text) {
  try {
    return parse_hostlist(text);
  } catch (const BadInput&) {
    return {text};
  }
}

void Secrets::add(const std::string& text) {
  if (text.size() < 2 || is_common_word(lower_case(text))) return;
  const bool is_phrase = text.find_first_of(delimiters) != std::string::npos;
  (is_phrase ? phrases_ : words_).insert(case_folded(text));
}

void Secrets::add_host(const std::string& name) {
  add(name);
  const std::size_t dot = name.find('.');
  if (dot == std::string::npos || is_digit(name.front())) return;
  add(name.substr(0, dot));
  if (name.find('.', dot + 1) != std::string::npos) add(name.substr(dot + 1));
}

void Secrets::add_users_in(const std::string& text) {
  // On Windows the name may have spaces.
  constexpr std::string_view profiles = R"(:\users\)";
  for (std::size_t at = 0; (at = case_folded(text).find(profiles, at)) != std::string::npos;) {
    at += profiles.size();
    add(text.substr(at, text.find_first_of("\\/\":;", at) - at));
  }
  for (const std::string home : {"/home/", "/Users/", "/users/", "/u/", "/scratch/", "~"}) {
    for (std::size_t at = 0; (at = text.find(home, at)) != std::string::npos;) {
      at += home.size();
      add(text.substr(at, text.find_first_of(std::string("/:") + delimiters, at) - at));
    }
  }
}

void Secrets::add_private_words_in(const std::string& text) {
  for (const auto& word : split(text, ' ')) {
    if (word.size() < longest_word && looks_private(word)) add(word);
  }
}

void Secrets::add_launcher(const std::string& launcher) {
  std::string spaced = launcher;
  const auto parts_words = [](char letter) { return contains(std::string_view("=@:'\"\t"), letter); };
  std::replace_if(spaced.begin(), spaced.end(), parts_words, ' ');
  for (const auto& word : split(spaced, ' ')) {
    if (word.starts_with("--")) continue;
    // A short flag may have its value attached, as in -wnode7.
    const bool is_flag = word.starts_with('-');
    if (is_flag && std::none_of(word.begin(), word.end(), is_digit)) continue;
    for (const auto& name : names_in_hostlist(is_flag ? word.substr(2) : word)) {
      const bool is_number = std::all_of(name.begin(), name.end(), is_digit);
      if (!is_number) add_host(name);
    }
  }
}

bool Secrets::occur_in(const std::string& word) const {
  const std::string folded = case_folded(word);
  for (std::size_t from = 0; from < word.size(); ++from) {
    if (from > 0 && is_word_part(word[from - 1])) continue;
    for (std::size_t to = from + 1; to <= word.size(); ++to) {
      const bool ends_a_part = to == word.size() || !is_word_part(word[to]);
      if (ends_a_part && words_.contains(folded.substr(from, to - from))) return true;
    }
  }
  return false;
}

bool Secrets::start_with(const std::string& stem) const {
  const std::string folded = case_folded(stem);
  const auto next = words_.lower_bound(folded);
  return next != words_.end() && next->starts_with(folded);
}

std::string Secrets::scrub(const std::string& text) const {
  return remove_words(without_quoted_output(text),
                      [](const std::string& word, bool is_learnt) { return is_learnt || looks_private(word); });
}

std::string Secrets::remove_learnt(const std::string& text,
                                   const std::function<bool(const std::string&)>& is_harmless) const {
  return remove_words(text,
                      [&](const std::string& word, bool is_learnt) { return is_learnt && !is_harmless(word); });
}

std::string Secrets::remove_words(std::string clean,
                                  const std::function<bool(const std::string&, bool)>& must_go) const {
  // Names with spaces first, which the split into words would miss.
  for (const auto& phrase : phrases_) clean = with_phrase_removed(clean, phrase);
  std::string scrubbed;
  for (std::size_t at = 0; at < clean.size();) {
    const std::size_t end = std::min(clean.find_first_of(delimiters, at), clean.size());
    const std::string word = clean.substr(at, end - at);
    const bool opens_hostlist = !word.empty() && clean[end] == '[' && start_with(word);
    const bool goes = word.size() >= longest_word || must_go(word, opens_hostlist || occur_in(word));
    scrubbed += goes ? removed + word.substr(word.find_last_not_of(".:") + 1) : word;
    scrubbed += clean.substr(end, 1);
    at = end + 1;
  }
  return scrubbed;
}

}  // namespace hwlimits
