#pragma once

#include "machine/pages.hpp"

namespace hwlimits {

/// A rank's buffers. Every rank sends the same hashed bytes, so what arrives must equal what lies ready to go.
class Messages {
 public:
  explicit Messages(Bytes capacity);

  Bytes capacity() const { return sent_.size(); }
  Bytes page_size() const { return sent_.page_size_obtained(); }
  const std::byte* sent(Bytes offset = 0) const { return sent_.data() + offset; }
  std::byte* received(Bytes offset = 0) const { return received_.data() + offset; }

  /// Spoils each page of a place that is about to receive sent(offset), so that an earlier message cannot pass for
  /// it.
  void spoil(std::byte* place, Bytes size, Bytes offset = 0) const;
  bool arrived(const std::byte* place, Bytes size, Bytes offset = 0) const;

 private:
  Mapping sent_;
  Mapping received_;
};

}  // namespace hwlimits
