// The ranks' own folder on a shared file system, and the share of that system which they may take.
#pragma once

#include "machine/quota.hpp"
#include "mpi/file_work.hpp"
#include "mpi/node_ranks.hpp"

namespace hwlimits {

/// All ranks make it, use it and leave it together. It holds a folder for each rank.
class SharedFolder {
 public:
  /// Throws Skip where the folder is not shared, or has no room.
  explicit SharedFolder(Lab& lab);
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  ~SharedFolder() { remove_all(); }

  /// The nodes that see it.
  const std::vector<std::size_t>& clients() const { return clients_; }
  /// Why each of the others does not.
  const std::map<std::size_t, std::string>& left_out() const { return left_out_; }
  Path of_rank(int rank) const { return path_ / std::to_string(rank); }
  /// Such as "lustre". Only rank 0 knows it.
  const std::string& type() const { return type_; }
  /// What each rank may keep while so many nodes write.
  Room room_for_each(std::size_t nodes) const;
  /// Another number each time, and the same on all ranks.
  std::uint64_t new_mark() { return mark_ += std::uint64_t{1} << 32U; }

  /// The ranks that take part start the work together. All get what each did, or the first one's fault.
  std::vector<Done> together(bool takes_part, const std::function<Done()>& work) const;
  /// Deletes all files.
  void empty() const;

 private:
  void enter(const Lab& lab);
  void remove_all() const;

  const NodeRanks& job_;
  Path path_;
  std::string type_;
  Room room_;
  std::uint64_t mark_;
  std::vector<std::size_t> clients_;
  std::map<std::size_t, std::string> left_out_;
};

}  // namespace hwlimits
