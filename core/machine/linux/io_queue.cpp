#include "machine/io_queue.hpp"

#include <liburing.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.hpp"

namespace hwlimits {
namespace {

class UringQueue : public IoQueue {
 public:
  UringQueue(int file, unsigned depth) : file_(file), sizes_(depth) {
    if (const int outcome = io_uring_queue_init(depth, &ring_, 0); outcome < 0)
      throw Skip("{}", error_text(-outcome));
    // Plain reads and writes came in Linux 5.6, together with this feature.
    if ((ring_.features & IORING_FEAT_RW_CUR_POS) == 0) {
      io_uring_queue_exit(&ring_);
      throw Skip("the kernel's is too old");
    }
  }
  ~UringQueue() override {
    io_uring_cqe* entry = nullptr;
    for (; in_flight_ > 0 && io_uring_wait_cqe(&ring_, &entry) == 0; --in_flight_) io_uring_cqe_seen(&ring_, entry);
    io_uring_queue_exit(&ring_);
  }

  const char* engine() const override { return "io_uring"; }

  void add(unsigned slot, const IoRequest& request) override {
    io_uring_sqe* entry = io_uring_get_sqe(&ring_);
    io_uring_prep_rw(request.write ? IORING_OP_WRITE : IORING_OP_READ, entry, file_, request.buffer,
                     static_cast<unsigned>(request.size), request.offset);
    entry->rw_flags = request.synced ? RWF_DSYNC : 0;
    entry->user_data = slot;
    sizes_[slot] = request.size;
  }

  void complete(std::vector<unsigned>& done, unsigned most) override {
    done.clear();
    const int submitted = io_uring_submit_and_wait(&ring_, spins ? 0 : 1);
    if (submitted < 0 && submitted != -EINTR) require_transferred(submitted, 0);
    in_flight_ += std::max(submitted, 0);
    while (spins && in_flight_ > 0 && io_uring_cq_ready(&ring_) == 0) {
    }
    for (io_uring_cqe* entry = nullptr; done.size() < most && io_uring_peek_cqe(&ring_, &entry) == 0;) {
      const int outcome = entry->res;
      done.push_back(static_cast<unsigned>(entry->user_data));
      io_uring_cqe_seen(&ring_, entry);
      --in_flight_;
      require_transferred(outcome, sizes_[done.back()]);
    }
  }

 private:
  int file_;
  io_uring ring_{};
  std::vector<Bytes> sizes_;
  int in_flight_ = 0;
};

class AioQueue : public IoQueue {
 public:
  AioQueue(int file, unsigned depth) : file_(file), blocks_(depth), events_(depth) {
    if (syscall(SYS_io_setup, depth, &context_) != 0) throw Skip("both io_uring and native AIO are blocked here");
  }
  ~AioQueue() override { syscall(SYS_io_destroy, context_); }

  const char* engine() const override { return "native AIO"; }

  void add(unsigned slot, const IoRequest& request) override {
    iocb& block = blocks_[slot] = {};
    block.aio_data = slot;
    block.aio_lio_opcode = request.write ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD;
    block.aio_fildes = static_cast<std::uint32_t>(file_);
    block.aio_buf = reinterpret_cast<std::uintptr_t>(request.buffer);
    block.aio_nbytes = request.size;
    block.aio_offset = static_cast<std::int64_t>(request.offset);
    block.aio_rw_flags = request.synced ? RWF_DSYNC : 0;
    added_.push_back(&block);
  }

  void complete(std::vector<unsigned>& done, unsigned most) override {
    done.clear();
    while (!added_.empty()) {
      const long submitted = syscall(SYS_io_submit, context_, added_.size(), added_.data());
      if (submitted < 0) require_transferred(-errno, 0);
      added_.erase(added_.begin(), added_.begin() + submitted);
    }
    const long count = syscall(SYS_io_getevents, context_, spins ? 0L : 1L,
                               std::min<std::size_t>(most, events_.size()), events_.data(), nullptr);
    if (count < 0 && errno != EINTR) require_transferred(-errno, 0);
    for (long i = 0; i < count; ++i) {
      done.push_back(static_cast<unsigned>(events_[i].data));
      require_transferred(events_[i].res, blocks_[done.back()].aio_nbytes);
    }
  }

 private:
  int file_;
  aio_context_t context_ = 0;
  std::vector<iocb> blocks_;
  std::vector<iocb*> added_;
  std::vector<io_event> events_;
};

}  // namespace

std::unique_ptr<IoQueue> IoQueue::open(const ScratchFile& file, unsigned depth) {
  try {
    return std::make_unique<UringQueue>(file.descriptor(), depth);
  } catch (const Skip&) {
    return std::make_unique<AioQueue>(file.descriptor(), depth);
  }
}

}  // namespace hwlimits
