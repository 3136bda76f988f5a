// A failure that a program never asks about leaves only a wrong result on a GPU. Here it gets a warning at the end.
#pragma once

#include "cudart/api.h"

namespace lanewise::cudart {

/// Only the first is kept, since the later ones tend to follow from it.
void keep_until_heard(const char* function, const Failure& failure);

/// The program has fetched its last error, or the words for one.
void mark_errors_heard();

}  // namespace lanewise::cudart
