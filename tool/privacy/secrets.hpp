// Free text cannot be kept by a list of what is harmless. It loses the names that were learnt, in any letter case,
// and whatever looks like a path or an address.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace hwlimits {

/// Text that is no hostlist counts as one name.
std::vector<std::string> names_in_hostlist(const std::string& text);

class Secrets {
 public:
  void add(const std::string& text);
  /// Other programs may give its name without the domain, or the domain with another host.
  void add_host(const std::string& name);
  /// The users whose folders the text names.
  void add_users_in(const std::string& text);
  /// It takes those that look like a path or an address.
  void add_private_words_in(const std::string& text);
  /// Any of its words may name a host, a user, an account or a site's own script.
  void add_launcher(const std::string& launcher);

  /// A name can be a part of a word, as in "node7:1234" or "node7.example.org".
  bool occur_in(const std::string& word) const;
  std::string scrub(const std::string& text) const;
  /// Removes only what was learnt, and no word that `is_harmless`.
  std::string remove_learnt(const std::string& text,
                            const std::function<bool(const std::string&)>& is_harmless) const;

 private:
  /// `must_go` is told of each word whether it was learnt.
  std::string remove_words(std::string clean, const std::function<bool(const std::string&, bool)>& must_go) const;
  /// Whether any does, as zeus17 does with the stem of "zeus[01-20]".
  bool start_with(const std::string& stem) const;

  /// In lower case: single words, and what has spaces or the like in it.
  std::set<std::string> words_;
  std::set<std::string> phrases_;
};

}  // namespace hwlimits
