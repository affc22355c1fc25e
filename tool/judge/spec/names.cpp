#include "judge/spec/spec.hpp"

#include <map>

#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

std::vector<std::string> words_of_name(const std::string& name) {
  std::string plain = case_folded(name);
  for (const char* mark : {"(r)", "(tm)", "(c)", "®", "™", "©", "-", "_", "(", ")", ",", "/", "@", "[", "]"})
    plain = replaced(plain, mark, " ");
  static const std::map<std::string, std::string> long_forms{{"rhel", "red hat enterprise linux"},
                                                             {"sles", "suse linux enterprise server"},
                                                             {"amd64", "x86 64"},
                                                             {"x64", "x86 64"},
                                                             {"arm64", "aarch64"}};
  std::vector<std::string> words;
  for (const auto& word : split(plain, ' '))
    append(words, split(long_forms.contains(word) ? long_forms.at(word) : word, ' '));
  return words;
}

/// 24.04.3 is a release of 24.04 and of 24, but not of 24.0.
bool is_word_or_its_release(const std::string& wanted, const std::string& word) {
  const bool is_version = word.find_first_not_of("0123456789.") == std::string::npos;
  return word == wanted || (is_version && word.starts_with(wanted + "."));
}

}  // namespace

bool is_name_for(const std::string& wanted, const std::string& full) {
  const auto sought = words_of_name(wanted);
  const auto words = words_of_name(full);
  const auto pair_at = [](const std::vector<std::string>& list, std::size_t at) {
    return at + 1 < list.size() ? list[at] + list[at + 1] : "";
  };
  std::size_t found = 0;
  for (std::size_t at = 0; at < words.size() && found < sought.size(); ++at) {
    // People put the space elsewhere: "80 GB" for 80GB, and "RTX4090" for RTX 4090.
    if (is_word_or_its_release(sought[found], words[at])) {
      ++found;
    } else if (pair_at(sought, found) == words[at]) {
      found += 2;
    } else if (sought[found] == pair_at(words, at)) {
      ++found;
      ++at;
    }
  }
  return !sought.empty() && found == sought.size();
}

}  // namespace hwlimits
