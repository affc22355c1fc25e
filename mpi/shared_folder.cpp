#include "mpi/shared_folder.hpp"

#include <random>

#include "machine/process.hpp"
#include "machine/scratch.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

// It is other people's storage too.
constexpr Bytes usual_size_for_a_node = 4 * GiB;
constexpr Bytes largest_usual_size = 1024 * GiB;
constexpr std::uint64_t share_of_room = 20;
/// One process can delete so many within the 30 s that Slurm grants a cancelled job.
constexpr std::uint64_t most_files = 100'000;

}  // namespace

SharedFolder::SharedFolder(Lab& lab)
    : job_(lab.shared<NodeRanks>()), mark_(job_.world().from(0, std::uint64_t{std::random_device()()})) {
  job_.require_nodes(2, "two");
  catch_stop_signals();
  path_ = Path(lab.options.directory) / fmt::format("hwlimits-scratch-{:08x}", mark_);
  job_.world().all_do([&] {
    if (job_.world().rank() != 0) return;
    room_ = room_in(lab.options.directory);
    type_ = FileSystem::at(lab.options.directory).type;
    if (std::error_code error; !std::filesystem::create_directory(path_, error))
      throw Skip("cannot make a folder on the shared file system: {}", error.message());
  });
  try {
    enter(lab);
  } catch (const Error&) {
    remove_all();
    throw;
  }
}

void SharedFolder::enter(const Lab& lab) {
  std::error_code error;
  std::filesystem::create_directory(of_rank(job_.world().rank()), error);
  const auto errors = job_.world().gather(error.value());
  for (std::size_t node = 0; node < job_.nodes().size(); ++node) {
    for (const int rank : job_.ranks_on(node)) {
      if (errors[rank] != 0) left_out_[node] = "it cannot write in the shared folder: " + error_text(errors[rank]);
    }
    if (!left_out_.contains(node)) clients_.push_back(node);
  }
  if (clients_.size() < 2)
    throw Skip("the other nodes do not share the folder; for one, {}", left_out_.begin()->second);

  const Room free = job_.world().from(0, room_);
  const Bytes allowed =
      lab.options.shared_size.value_or(std::min(largest_usual_size, clients_.size() * usual_size_for_a_node));
  room_ = {std::min(allowed, free.bytes / share_of_room), std::min(most_files, free.files / share_of_room)};
  const Bytes needed = clients_.size() * job_.lanes() * file_block;
  if (allowed < needed) throw Skip("--shared-size must be {} or more for so many ranks", format_bytes(needed));
  if (const Room each = room_for_each(clients_.size()); each.bytes == 0 || each.files == 0)
    throw Skip("the shared file system or the quota has only {} free, of which it may take 5%",
               each.bytes == 0 ? format_quantity(static_cast<double>(free.bytes), unit::bytes)
                               : counted(free.files, "inode"));
}

Room SharedFolder::room_for_each(std::size_t nodes) const {
  const std::size_t ranks = nodes * job_.lanes();
  // Parts of one file should not share a block, and those of GPFS have up to 16 MiB.
  const Bytes step = room_.bytes / ranks >= 64 * MiB ? 16 * MiB : file_block;
  return {room_.bytes / ranks / step * step, room_.files / ranks};
}

std::vector<Done> SharedFolder::together(bool takes_part, const std::function<Done()>& work) const {
  job_.world().rest();
  Done done;
  std::exception_ptr fault;
  try {
    if (takes_part) done = work();
  } catch (const Error&) {
    fault = std::current_exception();
  }
  // A rank that waited within MPI would keep a core from the file system's client.
  job_.world().rest();
  job_.world().all_do([&] {
    if (fault) std::rethrow_exception(fault);
  });
  return job_.world().gather(done);
}

void SharedFolder::empty() const {
  std::error_code ignored;
  for (const auto& file : list_folder(of_rank(job_.world().rank()))) std::filesystem::remove(file, ignored);
}

void SharedFolder::remove_all() const {
  std::error_code ignored;
  empty();
  std::filesystem::remove(of_rank(job_.world().rank()), ignored);
  job_.world().rest();
  if (job_.world().rank() == 0) std::filesystem::remove_all(path_, ignored);
}

}  // namespace hwlimits
