#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "support/error.hpp"
#include "support/hostlist.hpp"
#include "support/pairings.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

TEST(Pairings, EveryoneMeetsEveryoneOnceInDisjointPairs) {
  for (std::size_t players = 0; players < 40; ++players) {
    std::set<Pairing> met;
    for (std::size_t round = 0; round < pairing_rounds(players); ++round) {
      std::set<std::size_t> busy;
      for (const auto& pair : pairings_of_round(players, round)) {
        EXPECT_TRUE(pair.first < pair.second && pair.second < players);
        EXPECT_TRUE(busy.insert(pair.first).second && busy.insert(pair.second).second && met.insert(pair).second);
      }
    }
    EXPECT_EQ(met.size(), players * (players - 1) / 2);
    EXPECT_LE(pairing_rounds(players), players);
  }
}

TEST(Hostlists, ReadAsSlurmWritesThem) {
  EXPECT_EQ(format_hostlist({"node204", "node017", "node203", "node017"}), "node[017,203-204]");
  EXPECT_EQ(format_hostlist({"n10", "n9", "login", "g099", "g100", "r1n1"}), "g[099-100],login,n[9-10],r1n1");
  EXPECT_EQ(join(parse_hostlist("r[1-2]n[08-09],x"), " "), "r1n08 r1n09 r2n08 r2n09 x");
  for (const char* bad : {"n[", "n]", "n[]", "n[3-1]", "n[a]", "n[1-99999999]", "a[1-999]b[1-999]"})
    EXPECT_THROW(parse_hostlist(bad), BadInput) << bad;
}

RC_GTEST_PROP(Hostlists, ComeBackAsTheSameNames, ()) {
  const auto name = rc::gen::nonEmpty(
      rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string("n0019")))));
  const auto names = *rc::gen::container<std::set<std::string>>(name);
  const auto back = parse_hostlist(format_hostlist({names.begin(), names.end()}));
  RC_ASSERT(std::set(back.begin(), back.end()) == names);
  RC_ASSERT(back.size() == names.size());
}

RC_GTEST_PROP(Shell, QuotedWordsComeBackWhole, (const std::vector<std::string>& words)) {
  RC_ASSERT(shell_words(shell_line(words)) == words);
}

TEST(Unicode, EachEncodingGivesTheSameText) {
  using namespace std::string_literals;
  for (const auto& bytes : {"aé"s, "\xEF\xBB\xBF\x61é"s, "\xFF\xFE\x61\0\xE9\0"s, "\xFE\xFF\0a\0\xE9"s})
    EXPECT_EQ(decode_text(bytes), "aé");
  EXPECT_EQ(decode_text("\xFF\xFE\x3D\xD8\x42\xDE"), "🙂");
}

TEST(Unicode, NoOtherEncodingIsGuessed) {
  EXPECT_EQ(valid_utf8("µ \xB5 あ"), "µ \uFFFD あ");
  // These are an overlong slash, a surrogate and a character that is cut off.
  EXPECT_EQ(valid_utf8("\xC0\xAF \xED\xA1\xA1 \xE3\xA1", "?"), "?? ??? ??");
  EXPECT_THROW(require_utf8(decode_text("\x8Cuvre")), BadInput);
  // A stored result has this in place of a bad byte in its host's name.
  EXPECT_NO_THROW(require_utf8(decode_text("box\uFFFD")));
}

TEST(Unicode, WidthsAreInColumnsAndLengthsInCharacters) {
  EXPECT_EQ(display_width("±3 µs"), 5);
  EXPECT_EQ(display_width("計算"), 4);
  EXPECT_EQ(display_width("e\u0301"), 1);
  EXPECT_EQ(shortened("µµµ", 3), "µµµ");
  EXPECT_EQ(shortened("µµµµ", 3), "µµµ…");
}

}  // namespace
}  // namespace hwlimits
