// Shares out the loops of one evaluation. The units are those that one thread would go through, so the bits are too.
// Only work with no sum left in it is cut freely.
#pragma once

#include "shapecast/cpu/driver/binder.hpp"
#include "shapecast/parallel/pool.hpp"
#include "shapecast/parallel/queue.hpp"
#include "shapecast/parallel/tree.hpp"

namespace shapecast::detail {
inline namespace SHAPECAST_ISA {

/// While it lives, a worker takes its scratch from a stack of the calling thread's, so that thread can free it. One
/// that has a resource of its own keeps to that.
class borrowed_scratch {
 public:
  borrowed_scratch(scratch_stack& lent, const scratch_stack& caller)
      : own_(scratch_stack::of_this_thread()), other_(&own_ == &caller || own_.has_resource() ? own_ : lent) {
    own_.swap_memory(other_);
  }
  borrowed_scratch(const borrowed_scratch&) = delete;
  borrowed_scratch& operator=(const borrowed_scratch&) = delete;
  ~borrowed_scratch() { own_.swap_memory(other_); }

 private:
  scratch_stack& own_;
  scratch_stack& other_;
};

class thread_team final : public team {
 public:
  using maker = source&(const void* what, context& shared);

  /// The pool outlives it.
  explicit thread_team(const erased_pool& pool) : team(pool.size(pool.pool)), pool_(pool) {}

  /// Joins a tree that was made in the context `first`, if it has enough work. `make(what)` gives another like it.
  void join(source& root, const context& first, maker* make, const void* what) {
    indices_ = first.first_indices;
    destination_ = first.destination;
    make_ = make;
    what_ = what;
    if (threads < 2 || pending_work(root) < least_shared_work) return;
    walk_sources(root, [&](source& s) {
      s.workers = this;
      return ++count_ > 0;
    });
    sources_ = list_sources(root, count_);
  }

  void share(source* owner, index_t units, index_t work, task* run, const void* what) override {
    index_t done = 0;
    if (owner != nullptr && has_pending_parts(*owner)) {
      // The first unit computes whatever all of them read, and may share that out in turn.
      if (units < 3) return run(what, owner, 0, units);
      auto* before = scratch_array<index_t>(count_);
      for (int i = 0; i < count_; ++i) before[i] = sources_[i]->produced;
      run(what, owner, 0, ++done);
      if (would_repeat(*owner, before, units)) return run(what, owner, done, units);
    }
    if (units - done < 2 || work < least_shared_work) return run(what, owner, done, units);
    run_ranges(owner, done, units, smaller(smaller(units - done, most_ranges), work / (least_shared_work / 8)), run,
               what);
  }

  bool split(source& owner, const box& region, const index_t* grain, index_t budget, std::byte* out,
             const index_t* strides) override {
    const double share_of_all = static_cast<double>(region.size()) / static_cast<double>(owner.size());
    const double work = pending_work(owner) * share_of_all;
    if (work < least_shared_work) return false;
    index_t pieces[max_rank];
    if (grain == nullptr) {
      const bool reads_sources_whole = owner.inner != nullptr && !owner.inner->is_tiled;
      if (!reads_sources_whole && has_pending_sum(owner)) return false;
      cut_outermost(owner, region, strides, work, pieces);
    }
    const tile_walk first(region, grain != nullptr ? grain : pieces, grain != nullptr ? budget : 1);
    // A few big units are better shared from inside.
    const bool are_big = work / static_cast<double>(first.count()) > 16 * least_shared_work;
    if (first.count() < 2 || (first.count() < 2 * index_t{threads} && are_big && has_pending_sum(owner))) return false;
    share_out(this, &owner, first.count(), bounded(work), [&](source* worker_copy, index_t unit, index_t last) {
      tile_walk walk = first;
      for (walk.jump(unit); unit < last; ++unit, walk.next())
        worker_copy->produce(walk.tile, out + region.offset_of(walk.tile, strides), strides);
    });
    return true;
  }

 private:
  static bool has_pending_parts(source& owner) {
    bool found = false;
    walk_sources(owner, [&](const source& s) {
      found = found || (&s != &owner && !s.holds_all());
      return &s == &owner;
    });
    return found;
  }

  /// Whether the units come back to a source so often that one thread would end up computing it whole. Worker copies
  /// would not, and a sum would then get other bits.
  bool would_repeat(source& owner, const index_t* before, index_t units) const {
    bool repeats = false;
    for (int i = 0; i < count_; ++i) {
      const source& s = *sources_[i];
      const auto each = static_cast<double>(s.produced - before[i]);
      repeats = repeats || (each > 0 && !s.holds_all() && !s.too_big_to_keep() &&
                            static_cast<double>(before[i]) + each * static_cast<double>(units) >
                                2 * static_cast<double>(s.size()));
    }
    return repeats && has_pending_sum(owner);
  }

  /// Slabs along the axis that is outermost in the result, among those long enough to go round.
  void cut_outermost(const source& owner, const box& region, const index_t* strides, double work,
                     index_t* pieces) const {
    const index_t wanted = smaller(8 * index_t{threads}, bounded(work) / tile_elements);
    const auto merit = [&](int axis) { return smaller(region.count[axis], wanted); };
    int best = -1;
    for (int axis = 0; axis < region.rank; ++axis) {
      pieces[axis] = region.count[axis];
      if (contains(owner.indivisible, axis)) continue;
      if (best < 0 || merit(axis) > merit(best) ||
          (merit(axis) == merit(best) && magnitude(strides[axis]) > magnitude(strides[best])))
        best = axis;
    }
    if (best < 0) return;
    const index_t length = divide_up(region.count[best], wanted);
    pieces[best] = length > 16 ? divide_up(length, 32) * 32 : length;
  }

  void run_ranges(source* owner, index_t first, index_t last, index_t ranges, task* run, const void* what) {
    const scratch_scope scope;
    const int workers = static_cast<int>(smaller(threads, ranges));
    // Worker copies are made here, as the names of open lets are known to this thread alone.
    auto*** worker_copies = scratch_array<source**>(workers);
    for (int worker = 0; owner != nullptr && worker < workers; ++worker) {
      context shared;
      shared.is_worker_copy = true;
      shared.known_indices = indices_;
      shared.destination = destination_;
      worker_copies[worker] = list_sources(make_(what_, shared), count_);
    }
    int position = 0;
    while (owner != nullptr && sources_[position] != owner) ++position;

    const index_t counted = owner != nullptr ? count_ : 0;
    auto* loaded = scratch_array<index_t>(workers * counted);
    for (index_t i = 0; i < workers * counted; ++i) loaded[i] = 0;

    work_queue queue(ranges, workers);
    auto** stacks = scratch_array<scratch_stack*>(workers);
    scratch_stack& caller = scratch_stack::of_this_thread();
    for (int worker = 0; worker < workers; ++worker) stacks[worker] = &caller.lent_to(worker);
    auto job = [&](int worker) {
      const borrowed_scratch borrowed(*stacks[worker], caller);
      const scratch_scope own;
      queue.drain(worker, [&](index_t range) {
        // Every range starts from the same state, so it does not matter which thread takes it.
        for (int i = 0; i < counted; ++i) copy_state(*worker_copies[worker][i], *sources_[i]);
        run(what, owner != nullptr ? worker_copies[worker][position] : nullptr, first + (last - first) * range / ranges,
            first + (last - first) * (range + 1) / ranges);
        for (int i = 0; i < counted; ++i)
          loaded[worker * counted + i] += worker_copies[worker][i]->produced - sources_[i]->produced;
      });
    };
    pool_.run(pool_.pool, workers, {[](void* f, int worker) { (*static_cast<decltype(job)*>(f))(worker); }, &job});
    queue.rethrow();
    // Later requests must see the counts that one thread would have reached.
    for (int i = 0; i < counted; ++i) {
      int first_place = 0;  // a let's value is listed for each of its readers
      while (sources_[first_place] != sources_[i]) ++first_place;
      for (int worker = 0; first_place == i && worker < workers; ++worker)
        sources_[i]->produced += loaded[worker * counted + i];
    }
  }

  const erased_pool& pool_;
  const checked_indices* indices_ = nullptr;
  address_range destination_;
  maker* make_ = nullptr;
  const void* what_ = nullptr;
  source** sources_ = nullptr;
  int count_ = 0;
};

}  // namespace SHAPECAST_ISA
}  // namespace shapecast::detail
