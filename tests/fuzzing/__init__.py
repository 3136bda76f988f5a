"""Bad input, made from seeds: each gives a result, an `lw.Error` or the kernel's own exception."""
