// Keeps a number of direct requests in flight on the scratch file, and checks what they read or wrote.
#pragma once

#include "machine/io_queue.hpp"
#include "memory/disk/test_file.hpp"

namespace hwlimits {

struct Workload {
  bool write;
  bool random;
  Bytes block;
  unsigned depth;
};

struct Pace {
  /// Finished requests are replaced up to this many at a time.
  unsigned batch;
  bool spins;
};

class Driver {
 public:
  Driver(TestFile& test, Workload load)
      : test_(test),
        load_(load),
        buffers_(load.block * load.depth, Pages::huge),
        offsets_(load.depth),
        queue_(IoQueue::open(test.file(), load.depth)),
        next_(test.random_block() / MiB * MiB) {
    for (unsigned slot = 0; slot < load.depth; ++slot) TestFile::fill(buffer(slot), load.block, 0);
  }

  /// Requests a second, from the first submission until the last is done and, for writes, synced.
  double run(double seconds, Pace pace) {
    queue_->spins = pace.spins;
    mark_ = test_.random()();
    written_.clear();
    const double started = now_seconds();
    for (unsigned slot = 0; slot < load_.depth; ++slot) issue(slot);
    std::uint64_t finished = 0;
    std::vector<unsigned> done;
    for (unsigned in_flight = load_.depth; in_flight > 0; finished += done.size()) {
      queue_->complete(done, pace.batch);
      const bool more = now_seconds() - started < seconds;
      for (const unsigned slot : done) {
        if (!load_.write) TestFile::check_stamps(buffer(slot), load_.block, offsets_[slot]);
        if (more) issue(slot);
      }
      if (!more) in_flight -= static_cast<unsigned>(done.size());
    }
    if (load_.write) test_.file().sync();
    const double rate = static_cast<double>(finished) / (now_seconds() - started);
    for (const Bytes offset : written_) test_.check_written(offset + load_.block - disk_block, mark_);
    return rate;
  }

  /// Checks every byte of each slot's last request.
  void verify() const {
    for (unsigned slot = 0; slot < load_.depth; ++slot) {
      if (load_.write) test_.file().read(buffer(slot), load_.block, offsets_[slot]);
      TestFile::verify(buffer(slot), load_.block, offsets_[slot]);
    }
  }

  const char* engine() const { return queue_->engine(); }

 private:
  std::byte* buffer(unsigned slot) const { return buffers_.data() + slot * load_.block; }

  void issue(unsigned slot) {
    offsets_[slot] = load_.random ? test_.random_block() / load_.block * load_.block
                                  : std::exchange(next_, (next_ + load_.block) % test_.size());
    if (load_.write) {
      TestFile::stamp(buffer(slot), load_.block, offsets_[slot], mark_);
      written_.push_back(offsets_[slot]);
    }
    queue_->add(slot, {load_.write, buffer(slot), load_.block, offsets_[slot]});
  }

  TestFile& test_;
  Workload load_;
  Mapping buffers_;
  std::vector<Bytes> offsets_;
  std::unique_ptr<IoQueue> queue_;
  Bytes next_;
  /// The mark and the offsets of this sample's writes.
  std::uint64_t mark_ = 0;
  std::vector<Bytes> written_;
};

}  // namespace hwlimits
