"""The cases, one module for each topic. Each registers itself with `harness.case`."""
