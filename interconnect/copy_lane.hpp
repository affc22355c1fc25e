#pragma once

#include "harness/gpu.hpp"

namespace hwlimits {

enum class Direction { to_device, to_host };

/// A stream with a pinned buffer and a device buffer of its own, for copies that run beside other work.
class CopyLane {
 public:
  CopyLane(const Gpu& gpu, Direction direction, Bytes size)
      : stream(gpu.device->new_stream()),
        gpu_(gpu),
        direction_(direction),
        on_host_(gpu.device->allocate_pinned(size)),
        on_device_(gpu.device->allocate(size)) {
    renew();
  }

  /// Gives the two ends different data, so that only a complete copy passes the next check.
  void renew() {
    seed_ += 2;
    fill_on_host({on_host_->data, on_host_->size}, seed_ + (direction_ == Direction::to_device ? 0 : 1));
    gpu_.fill(*on_device_, seed_ + (direction_ == Direction::to_device ? 1 : 0));
    gpu_.stream->wait();
  }

  Bytes size() const { return on_host_->size; }

  void enqueue() const {
    if (direction_ == Direction::to_device) {
      stream->to_device(*on_device_, on_host_->data, on_host_->size);
    } else {
      stream->to_host(on_host_->data, *on_device_, on_host_->size);
    }
    stream->flush();
  }

  void verify() const {
    if (direction_ == Direction::to_device) {
      gpu_.verify(*on_device_, {on_device_->size / 4}, seed_, "a copy from the host");
    } else {
      verify_on_host({on_host_->data, on_host_->size}, seed_, "a copy from " + gpu_.info.id);
    }
  }

  const std::unique_ptr<Stream> stream;

 private:
  const Gpu& gpu_;
  Direction direction_;
  std::unique_ptr<PinnedBuffer> on_host_;
  std::unique_ptr<Buffer> on_device_;
  std::uint32_t seed_ = 0;
};

}  // namespace hwlimits
