"""Writing .npy files without NumPy."""

import array


def npy(rows, code="d", fortran=False):
    """The bytes of a list of numbers, or of a list of rows. `code` is the array module's."""
    is_matrix = bool(rows) and isinstance(rows[0], list)
    shape = (len(rows), len(rows[0])) if is_matrix else (len(rows),)
    lines = zip(*rows, strict=True) if fortran else rows
    cells = array.array(code, [cell for line in lines for cell in line] if is_matrix else rows)
    descr = f"<{'f' if code in 'fd' else 'i'}{cells.itemsize}"
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + cells.tobytes()
