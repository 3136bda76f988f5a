"""A server of the Debug Adapter Protocol. It runs inside gdb, which `lanewise dap` starts for it."""
