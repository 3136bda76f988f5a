"""PyTorch's `cuda` device, on PyTorch's own CPU code.

A tensor "on the device" is a CPU tensor whose storage carries a mark, so its views and aliases are there too. A
`TorchFunctionMode` sees each call: it refuses mixed devices, waits its turn on the stream, and marks what comes out.
"""
