#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rushlight/types.h"

namespace rushlight {

class Profiler;

/// Times the ops that this thread runs between start() and stop().
class Profile {
 public:
  struct Row {
    std::string op;
    std::string layer;  ///< its path in the outermost running module, if any
    std::string phase;  ///< "forward", "backward", "step" or "frozen"
    Index calls;
    double seconds;
  };

  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// Fails if the thread is already being profiled.
  void start();
  void stop();
  /// The longest first.
  std::vector<Row> rows() const;

 private:
  std::shared_ptr<Profiler> profiler_;
};

}  // namespace rushlight
