// The end of the program. It comes by itself when the main thread calls `exit`.
#pragma once

namespace lanewise::runtime {

/// Lets queued work finish, unless the program `was_interrupted` or the host is interrupted meanwhile, and tells of the
/// errors that no wait has thrown. Afterwards other threads begin no more critical work. A host that is taken apart
/// before `exit` calls this first.
///
/// Returns what the process will exit with in place of 0, which is 0 if all is well.
int shut_down(bool was_interrupted);

/// For a launch that has failed. If the end of the program may be the cause, nobody is told: this never returns.
void stall_if_given_up();

}  // namespace lanewise::runtime
