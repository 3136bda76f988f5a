#pragma once

namespace lanewise::frontend {

class Program;

/// Revises the memory that calls lend for the local arrays that they return (see local_arrays.h), by when it is in use.
///
///     out[0] = table(1)[0]; out[1] = table(2)[0]      # one buffer can serve both calls
///     return table(n)[0] + recurse(n - 1)             # and one can serve every level
///
/// Buffers that are never in use together become one, but only in a kernel that is otherwise over the limit, since the
/// checker and the debugger can tell more about separate ones. A recursive function's buffer passes to the kernel if no
/// two levels or iterations use it together. Needs the functions' numbers as they are before `remove_unused`.
void reuse_lent_arrays(Program& program);

}  // namespace lanewise::frontend
