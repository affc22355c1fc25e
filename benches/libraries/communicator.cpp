#include "libraries/communicator.hpp"

#include <numeric>

#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The sizes grow from a few bytes, so that no healthy call comes near this.
constexpr double hang_seconds = 30;
constexpr std::uint32_t terms_per_thread = 256;

/// Small enough that FP32 sums over 40,000 ranks are exact.
std::uint32_t weight_of(int rank) { return static_cast<std::uint32_t>(rank % 251 + 1); }

std::vector<std::uint32_t> weights_of(int ranks) {
  std::vector<std::uint32_t> weights(ranks);
  for (int rank = 0; rank < ranks; ++rank) weights[rank] = weight_of(rank);
  return weights;
}

Shape shape_for_terms(const Gpu& gpu, std::uint64_t count) {
  const std::uint64_t tile = std::uint64_t{gpu.block_size()} * terms_per_thread;
  return {(count + tile - 1) / tile, gpu.block_size()};
}

/// No right result is negative.
void fill_with_terms(const Gpu& gpu, const Buffer& buffer, Bytes size, int rank, float sign) {
  const std::uint64_t count = size / sizeof(float);
  gpu.launch("terms_fill", shape_for_terms(gpu, count), {buffer, count, terms_per_thread, weight_of(rank), sign});
}

}  // namespace

const char* name_of(Collective collective) {
  if (collective == Collective::allreduce) return "all-reduce";
  return collective == Collective::allgather ? "all-gather" : "all-to-all";
}

Bytes Communicator::capacity_of(const CardGroup& cards, Bytes wanted) {
  // Two arrays, and room for the library's own buffers.
  for (const Gpu& gpu : cards.gpus) wanted = gpu.fitting_size(wanted, 3);
  return wanted;
}

Communicator::Communicator(const Nccl& nccl, const CardGroup& cards, Bytes capacity,
                           const std::optional<Membership>& membership)
    : nccl_(nccl),
      capacity_(capacity),
      membership_(membership),
      ranks_(membership ? membership->ranks : static_cast<int>(cards.gpus.size())) {
  int rank = membership ? membership->first_rank : 0;
  for (const Gpu& gpu : cards.gpus) {
    members_.push_back({gpu, rank, gpu.device->allocate(capacity), gpu.device->allocate(capacity),
                        gpu.upload(weights_of(ranks_))});
    fill_with_terms(gpu, *members_.back().sent, capacity, rank++, 1);
    gpu.stream->wait();
    streams_.push_back(gpu.stream->native());
  }
}

void Communicator::join() {
  // Where this fails, the library frees what it made.
  std::vector<void*> handles(members_.size());
  if (!membership_) {
    std::vector<int> numbers;
    for (const Member& member : members_) numbers.push_back(std::stoi(split(member.gpu.info.id, ':').back()));
    nccl_.require(nccl_.init_all(handles.data(), ranks_, numbers.data()), "ncclCommInitAll");
  } else {
    nccl_.grouped([&] {
      for (std::size_t i = 0; i < members_.size(); ++i) {
        // A rank belongs to the card that is current.
        members_[i].gpu.stream->native();
        nccl_.require(nccl_.init_rank(&handles[i], ranks_, membership_->id, members_[i].rank), "ncclCommInitRank");
      }
    });
  }
  handles_ = handles;
}

Communicator::~Communicator() {
  for (void* handle : handles_) nccl_.destroy(handle);
}

void Communicator::abort() { nccl_.abort(std::exchange(handles_, {})); }

void Communicator::spoil(CollectiveCall call) const {
  for (const Member& member : members_) fill_with_terms(member.gpu, *member.received, call.size, member.rank, -1);
  for (const Member& member : members_) member.gpu.stream->wait();
}

void Communicator::enqueue(CollectiveCall call, std::size_t member) const {
  const auto* sent = static_cast<const float*>(members_[member].sent->address);
  auto* received = static_cast<float*>(members_[member].received->address);
  void* handle = handles_[member];
  void* stream = streams_[member];
  const std::size_t count = call.size / sizeof(float);
  const std::size_t part = count / ranks_;
  if (call.collective == Collective::allreduce) {
    nccl_.require(nccl_.all_reduce(sent, received, count, Nccl::float32, Nccl::sum, handle, stream),
                  "ncclAllReduce");
  } else if (call.collective == Collective::allgather) {
    nccl_.require(nccl_.all_gather(sent, received, part, Nccl::float32, handle, stream), "ncclAllGather");
  } else {
    // NCCL has no call of its own for this before 2.28.
    for (int peer = 0; peer < ranks_; ++peer) {
      nccl_.require(nccl_.send(sent + peer * part, part, Nccl::float32, peer, handle, stream), "ncclSend");
      nccl_.require(nccl_.receive(received + peer * part, part, Nccl::float32, peer, handle, stream), "ncclRecv");
    }
  }
}

/// Polls, since a stream whose peer has failed never ends.
void Communicator::await(CollectiveCall call) const {
  Device& clock = *members_.front().gpu.device;
  const double deadline = clock.now() + hang_seconds;
  for (const Member& member : members_) {
    while (!member.gpu.stream->finished()) {
      for (void* handle : handles_) {
        int status = 0;
        nccl_.require(nccl_.late_error(handle, &status), "ncclCommGetAsyncError");
        nccl_.require(status, name_of(call.collective));
      }
      if (clock.now() > deadline) {
        throw Error(
            "{} of {} hung: it had not ended on {} after {} s. NCCL_DEBUG=INFO shows the links that it uses",
            name_of(call.collective), format_bytes(call.size), member.gpu.info.id, hang_seconds);
      }
    }
  }
}

double Communicator::seconds(CollectiveCall call, std::uint64_t repeats) {
  if (handles_.empty()) throw Error("an earlier collective failed");
  Device& clock = *members_.front().gpu.device;
  const double started = clock.now();
  try {
    for (std::uint64_t i = 0; i < repeats; ++i) {
      nccl_.grouped([&] {
        for (std::size_t member = 0; member < members_.size(); ++member) enqueue(call, member);
      });
    }
    await(call);
  } catch (const Error&) {
    // At once, since the other processes may need this one's links closed to see the fault.
    abort();
    throw;
  }
  return clock.now() - started;
}

void Communicator::verify(CollectiveCall call) const {
  const std::uint64_t count = call.size / sizeof(float);
  const std::uint64_t part = count / ranks_;
  const auto weights = weights_of(ranks_);
  const std::uint32_t total_weight = std::accumulate(weights.begin(), weights.end(), 0U);
  for (const Member& member : members_) {
    const Gpu& gpu = member.gpu;
    const auto total = gpu.zeroed(sizeof(std::uint32_t));
    const Shape shape = shape_for_terms(gpu, count);
    if (call.collective == Collective::allreduce) {
      gpu.launch(
          "terms_check_sums", shape,
          {*member.received, count, terms_per_thread, static_cast<std::uint32_t>(ranks_), total_weight, *total});
    } else {
      const std::uint64_t first = call.collective == Collective::alltoall ? member.rank * part : 0;
      gpu.launch("terms_check_parts", shape,
                 {*member.received, count, terms_per_thread, part, first, *member.weights, *total});
    }
    if (const std::uint32_t right = gpu.download<std::uint32_t>(*total).front(); right != count) {
      throw WrongOutput("{} of {} gave wrong data on {}: {} of {} words are right", name_of(call.collective),
                        format_bytes(call.size), gpu.info.id, right, count);
    }
  }
}

}  // namespace hwlimits
