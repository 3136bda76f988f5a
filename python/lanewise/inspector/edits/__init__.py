"""Edits to a kernel's Python source. Each is made only where it plainly keeps the kernel's meaning."""
