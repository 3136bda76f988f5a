#pragma once

/// Marks a function as a template, so that it costs little until it is called, and so that a function of the user's or
/// of the C library with the same signature wins over it.
#define __LANEWISE_WEAK template <int = 0>
