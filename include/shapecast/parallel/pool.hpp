// Where threads come from: OpenMP, or a user's pool.
#pragma once

#include <concepts>
#include <memory>

#include "shapecast/core/config.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace shapecast {

/// What a pool is asked to run: a small, copyable function of a worker's number. It does not throw.
struct pool_job {
  void operator()(int worker) const { run(what, worker); }

  void (*run)(void* what, int worker);
  void* what;
};

/// `size()` is how many jobs it can run at once. `run(n, job)` calls `job(0)` to `job(n - 1)`, on any threads and in
/// any order, and returns when they all have.
template <class P>
concept thread_pool = requires(P& pool, int count, pool_job job) {
  { pool.size() } -> std::convertible_to<index_t>;
  pool.run(count, job);
};

namespace detail {

struct erased_pool {
  int (*size)(void* pool);
  void (*run)(void* pool, int count, pool_job job);
  void* pool;
};

// Files built with and without OpenMP must not share these.
#ifdef _OPENMP
inline namespace with_openmp {
inline int default_size(void* /*pool*/) { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }
inline void default_run(void* /*pool*/, int count, pool_job job) {
#pragma omp parallel num_threads(count)
  job(omp_get_thread_num());  // any one worker finishes the work, if OpenMP gives fewer
}
}  // namespace with_openmp
#else
inline namespace without_openmp {
inline int default_size(void* /*pool*/) { return 1; }
inline void default_run(void* /*pool*/, int /*count*/, pool_job job) { job(0); }
}  // namespace without_openmp
#endif

}  // namespace detail

/// The first argument of a call that may use threads.
class parallel_policy {
 public:
  constexpr explicit parallel_policy(const detail::erased_pool& given) : threads(given) {}

  /// The same, on a pool that outlives the calls that use it.
  template <thread_pool Pool>
  static parallel_policy on(Pool& pool) {
    return parallel_policy({[](void* p) { return static_cast<int>(static_cast<Pool*>(p)->size()); },
                            [](void* p, int count, pool_job job) { static_cast<Pool*>(p)->run(count, job); },
                            const_cast<std::remove_const_t<Pool>*>(std::addressof(pool))});
  }

  detail::erased_pool threads;
};

/// OpenMP's threads, or one thread in a file that is built without OpenMP.
constexpr parallel_policy par({detail::default_size, detail::default_run, nullptr});

}  // namespace shapecast
