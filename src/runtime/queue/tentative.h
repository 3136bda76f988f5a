// Waits whose errors may never reach the user.
#pragma once

namespace lanewise::runtime {

/// While it lives, an error that a wait of this thread throws also stays for the next wait. For work on behalf of
/// another library that may swallow it, as `numpy.array_equal` does with whatever a conversion raises.
class TentativeWaits {
 public:
  TentativeWaits();
  TentativeWaits(const TentativeWaits&) = delete;
  TentativeWaits& operator=(const TentativeWaits&) = delete;
  ~TentativeWaits();

  static bool are_on();

 private:
  bool were_on_;
};

}  // namespace lanewise::runtime
