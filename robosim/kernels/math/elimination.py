"""Gaussian elimination for A x + b = 0, with A symmetric and positive.

`system` holds the upper triangle of A with b as one more column, in lines of `padded(n + 1)`.
"""

from robosim.kernels.language import Real, Table, add_scaled, any_lane, kernel, padded, part, select


@kernel
def eliminate(system: Table[Real], pivots: Table[Real]) -> None:
    """Make the system triangular. `pivots` goes in as 1, or 0 to leave an unknown out, and comes out as −1 / pivot.

    Four pivots at a time are applied to the lines below them, which quarters the passes over memory.
    """
    count, stride = len(pivots), padded(len(pivots) + 1)
    for block in range(0, count, 4):
        end = min(block + 4, count)
        for k in range(block, end):
            line = part(system, k * stride + block, count + 1 - block)
            pivot = line[k - block]
            pivots[k] = select((pivots[k] > 0.0) & (pivot > 0.0), -1.0 / pivot, 0.0)
            for i in range(k + 1, end):
                add_scaled(part(system, i * stride + block, len(line)), line, line[i - block] * pivots[k])
        for i in range(end, count):
            start, column = i & -4, part(system, block * stride + i, 3 * stride + 1)
            a, b = column[0] * pivots[block], column[stride] * pivots[block + 1]
            c, d = column[2 * stride] * pivots[block + 2], column[3 * stride] * pivots[block + 3]
            if any_lane((a != 0.0) | (b != 0.0) | (c != 0.0) | (d != 0.0)):
                at, run = block * stride + start, count + 1 - start
                first, second = part(system, at, run), part(system, at + stride, run)
                third, fourth = part(system, at + 2 * stride, run), part(system, at + 3 * stride, run)
                add_scaled(part(system, i * stride + start, run), first, a, second, b, third, c, fourth, d)


@kernel
def substitute(system: Table[Real], pivots: Table[Real], solution: Table[Real]) -> None:
    count, stride = len(pivots), padded(len(pivots) + 1)
    for k in range(count - 1, -1, -1):
        total = system[k * stride + count]
        for j in range(count - 1, k, -1):  # The newest unknown comes last, so the sum need not wait for it.
            total += system[k * stride + j] * solution[j]
        solution[k] = total * pivots[k]
