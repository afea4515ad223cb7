// Counts the work of sparse operations, which for symbolic entries says more than a clock does.
#pragma once

#include "shapecast/core/config.hpp"

namespace shapecast {
namespace detail {

struct work_done {
  index_t stored_entries = 0;
  index_t multiplications = 0;
  index_t additions = 0;
  index_t sums = 0;
  index_t contractions = 0;
};

inline thread_local work_done sparse_work;

}  // namespace detail

/// The work that this thread has done on sparse tensors, lazy sums and networks since the counter was made or reset.
class work_counter {
 public:
  /// Entries that were stored in results, intermediate ones included.
  index_t stored_entries() const { return detail::sparse_work.stored_entries - start_.stored_entries; }
  index_t multiplications() const { return detail::sparse_work.multiplications - start_.multiplications; }
  /// A sum of n values counts as one sum, and as n - 1 additions.
  index_t additions() const { return detail::sparse_work.additions - start_.additions; }
  index_t sums() const { return detail::sparse_work.sums - start_.sums; }
  /// Pairs of tensors that were contracted: one for each term that a product is distributed over.
  index_t contractions() const { return detail::sparse_work.contractions - start_.contractions; }

  void reset() { start_ = detail::sparse_work; }

 private:
  detail::work_done start_ = detail::sparse_work;
};

}  // namespace shapecast
