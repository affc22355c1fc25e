// A machine's like GPUs, held against each other.
#pragma once

#include "judge/vocabulary.hpp"

namespace hwlimits {

struct CardFigure {
  /// Null where the card has no such figure.
  const Metric* metric = nullptr;
  bool is_odd = false;
};

/// One metric, with a figure for each card.
struct CardRow {
  std::vector<CardFigure> figures;
  /// The middle one of those that are not odd.
  const Metric* usual = nullptr;
};

/// What sets a card apart, beside its figures.
struct CardOddities {
  /// The benchmarks that failed on this card and ran on another.
  std::vector<std::string> failed;
  /// Its own fact, and the usual one.
  std::vector<std::pair<const Fact*, const Fact*>> facts;
};

struct LikeCards {
  std::vector<Place> places;
  std::vector<CardRow> rows;
  std::vector<CardOddities> oddities;

  bool is_odd(std::size_t card) const;
};

/// Gives the fact as most of the cards have it, and of two as common the larger. It is null where none has it.
const Fact* usual_card_fact(const Result& result, FactId id, const std::vector<Place>& places);

/// Those that the facts describe, and any that another tool's log gave figures for.
std::vector<Place> card_places(const Result& result);

/// Each set of two or more measured cards of one model. The groups point into the result.
std::vector<LikeCards> like_cards(const Result& result, const Vocabulary& vocabulary);

/// One card measures differently through CUDA and through OpenCL, so the back end must agree too.
bool are_like_cards(const Result& result, const Place& one, const Place& other);

}  // namespace hwlimits
