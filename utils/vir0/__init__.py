"""Writes VIR0 wire files, for vir's examples and tests.

    x = Buffer("x", F32, 4)
    y = Buffer("y", F32, 4, Access.READ_WRITE, is_output=True)
    i = invocation_id()
    data = Program([x, y], [region("double", y.store(i, x[i] * 2.0))], workgroup=(4, 1, 1)).encode()

Nothing is validated, so that tests can write files that are wrong.
"""
