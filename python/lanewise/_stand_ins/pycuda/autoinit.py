"""Importing this makes a context current."""

from lanewise._stand_ins.pycuda.driver import Device

device = Device(0)
context = device.make_context()
