#pragma once

#include "rushlight/types.h"

namespace rushlight {

struct Job {
  void (*run)(const void* context, Index piece);
  const void* context;
  Index pieces;
  /// A rough count of the processor cycles that all pieces take together.
  double cycles;
};

/// The job of calling body(piece) for each piece. It refers to `body`.
template <class Body>
[[gnu::always_inline]] inline Job job_of(const Body& body, Index pieces, double cycles) {
  const auto run = [](const void* context, Index piece) {
    (*static_cast<const Body*>(context))(piece);
  };
  return {run, &body, pieces, cycles};
}

/// Runs every piece once, with subnormals flushed, and rethrows what a piece throws. The calling
/// thread does it all when the job is small, when it is a piece of another job, or when the workers
/// are serving another thread.
void run_job(const Job& job);

/// Whether some thread is in a long job.
bool is_computing();

/// For choosing how finely to cut work, where that cannot change a result.
Index available_threads();
/// Runs the pieces in turn on this thread, between the hooks of runtime.h. The jobs that they start
/// then find the interpreter's lock already released.
void run_as_long_work(const Job& job);
/// The same for one call that may block.
template <class Body>
void run_as_long_work(const Body& body) {
  run_as_long_work(job_of([&](Index /*piece*/) { body(); }, 1, 0));
}

}  // namespace rushlight
