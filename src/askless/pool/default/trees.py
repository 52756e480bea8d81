"""Compiled trees over small integers: one grower for forests and boosting alike, and ways to walk them.

Nodes are rows of (question, low, high, first child). A row takes the second child when its cell lies in low..high.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from askless.compiled import kernel
from askless.machine import lowest_bit

Array = NDArray[Any]

QUESTION, LOW, HIGH, CHILD = range(4)
DEEPEST = 30
_BLOCK = 1024
_AT_ONCE = 4
"""Questions tallied in one pass, so that each one's additions need not wait for its last."""


@kernel(lean=True)
def _tally(answers: Array, asked: Array, gradient: Array, weight: Array, rows: Array, sums: Array, seen: Array) -> None:
    """Add up the gradient and weight behind each answer to each question, and set the answer's bit in `seen`."""
    last = len(asked) - 1
    questions = uint64(asked[0]), uint64(asked[min(1, last)]), uint64(asked[min(2, last)]), uint64(asked[last])
    for row in rows:
        i = uint64(row)
        pull, mass = gradient[i], weight[i]
        for k in range(_AT_ONCE):
            if k <= last:
                answer = uint64(answers[questions[k], i])
                sums[k, answer, 0] += pull
                sums[k, answer, 1] += mass
                seen[k, answer >> uint64(6)] |= uint64(1) << (answer & uint64(63))


@kernel(lean=True)
def _best_gap(
    sums: Array, seen: Array, total: float, mass: float, lightest: float, ridge: float, best: float
) -> tuple[float, int, int, bool]:
    """The highest gain above `best`, the answers on either side of it, and whether answers differ. Clears the tally."""
    left, left_mass, previous, below, above, count = 0.0, 0.0, 0, -1, -1, 0
    for word in range(len(seen)):
        bits, seen[word] = seen[word], 0
        while bits:
            answer, bits = uint64(64 * word) + lowest_bit(bits), bits & (bits - uint64(1))
            if min(left_mass, mass - left_mass) >= lightest:
                gain = left * left / (left_mass + ridge) + (total - left) ** 2 / (mass - left_mass + ridge)
                if gain > best:
                    best, below, above = gain, previous, int(np.int64(answer))
            left, left_mass, previous = left + sums[answer, 0], left_mass + sums[answer, 1], int(np.int64(answer))
            sums[answer, 0], sums[answer, 1], count = 0.0, 0.0, count + 1
    return best, below, above, count > 1


@kernel()
def grow(
    answers: Array,
    gradient: Array,
    weight: Array,
    rows: Array,
    tries: int,
    depth: int,
    lightest: float,
    ridge: float,
    draws: Array,
    nodes: Array,
    values: Array,
) -> int:
    """Grow one tree by weighted least squares on `rows`, which it reorders. Returns how many nodes it wrote.

    `answers` holds a byte for each question and row. `draws` are uniform numbers, used round and round.
    """
    order, sums, seen = np.arange(len(answers)), np.zeros((_AT_ONCE, 256, 2)), np.zeros((_AT_ONCE, 4), np.uint64)
    waiting, used, drawn = [(0, 0, len(rows), 0)], 1, 0
    while waiting:
        node, start, stop, level = waiting.pop()
        total = mass = square = 0.0
        for i in rows[start:stop]:
            total, mass, square = total + gradient[i], mass + weight[i], square + gradient[i] ** 2 / weight[i]
        values[node], nodes[node, CHILD] = total / (mass + ridge + 1e-12), 0
        if level >= depth or square * mass - total * total <= 1e-9 * mass:
            continue
        best, question, cut, tried, first = total * total / (mass + ridge) + 1e-12, -1, 0, 0, 0
        while tried < tries and first < len(order):
            count = min(_AT_ONCE, tries - tried, len(order) - first)
            for k in range(first, first + count):
                other = k + int(draws[(drawn + k - first + 1) % len(draws)] * (len(order) - k))
                order[k], order[other] = order[other], order[k]
            _tally(answers, order[first : first + count], gradient, weight, rows[start:stop], sums, seen)
            for k in range(count):
                best, below, above, varied = _best_gap(sums[k], seen[k], total, mass, lightest, ridge, best)
                drawn, tried = (drawn + 1) % len(draws), tried + varied
                if above >= 0:  # Anywhere in the gap, so that the trees together slope across it.
                    question, cut = order[first + k], below + 1 + int(draws[drawn - 1] * (above - below))
            first += count
        if question < 0:
            continue
        middle = start + _split(answers[question], cut, 255, rows[start:stop])
        nodes[node, QUESTION], nodes[node, LOW], nodes[node, HIGH], nodes[node, CHILD] = question, cut, 255, used
        waiting.append((used, start, middle, level + 1))
        waiting.append((used + 1, middle, stop, level + 1))
        used += 2
    return used


@kernel(lean=True)
def _split(cells: Array, low: int, high: int, rows: Array) -> int:
    """Move the rows whose cell is outside low..high to the front, and count them. There is no branch to mispredict."""
    middle = uint64(0)
    for at in range(len(rows)):
        row, other = rows[at], rows[middle]
        outside = uint64(cells[uint64(row)] - low) > uint64(high - low)
        swap = (row ^ other) * outside
        rows[at], rows[middle] = row ^ swap, other ^ swap
        middle += uint64(outside)
    return int(np.int64(middle))


@kernel()
def leaves(columns: Array, nodes: Array, roots: Array) -> Array:
    """For each tree, the leaf that each row reaches, counted from its root. `columns` has a row for each question."""
    reached, rows = np.empty((len(roots), columns.shape[1]), np.int32), np.arange(columns.shape[1])
    for tree in range(len(roots)):
        waiting = [(0, 0, len(rows))]
        while waiting:
            node, start, stop = waiting.pop()
            at = roots[tree] + node
            if nodes[at, CHILD] and stop > start:
                middle = start + _split(columns[nodes[at, QUESTION]], nodes[at, LOW], nodes[at, HIGH], rows[start:stop])
                waiting.append((nodes[at, CHILD] + 0, start, middle))
                waiting.append((nodes[at, CHILD] + 1, middle, stop))
            else:
                for row in rows[start:stop]:
                    reached[tree, row] = node
    return reached


@kernel()
def shared_leaves(left: Array, right: Array) -> Array:
    """For each pair of rows, in how many trees they meet. There are at most 255."""
    met = np.zeros((left.shape[1], right.shape[1]), np.uint8)
    for i in range(len(met)):
        counts = met[i]
        for tree in range(len(left)):
            leaf, others = left[tree, i], right[tree]
            for j in range(len(counts)):
                counts[j] += others[j] == leaf
    return met


@kernel(lean=True)
def turn(rows: Array, columns: Array) -> None:
    """Write rows as columns, a strip at a time, so that neither side leaves the cache."""
    for first in range(0, len(rows), 32):
        strip = rows[first : first + 32]
        for j in range(rows.shape[1]):
            column = columns[j, first:]
            for i in range(len(strip)):
                column[i] = strip[i, j]


@kernel()
def sum_leaves(cells: Array, nodes: Array, values: Array, roots: Array) -> Array:
    """Each row's sum over the trees. A block of rows passes each node together as a mask, which vectorises."""
    sums = np.zeros(len(cells), np.float32)
    columns = np.empty((cells.shape[1], _BLOCK + 32), np.int16)  # Rows a power of two apart would crowd the cache.
    masks, path = np.empty((DEEPEST + 2, _BLOCK), np.uint8), np.empty(DEEPEST + 2, np.int64)
    for start in range(0, len(cells), _BLOCK):
        block, out = cells[start : start + _BLOCK], sums[start : start + _BLOCK]
        turn(block, columns)
        for root in roots:
            top, path[0], masks[0] = 0, root, 1
            while top >= 0:
                node, here = path[top], masks[top]
                if nodes[node, CHILD]:
                    column, there = columns[nodes[node, QUESTION]], masks[top + 1]
                    low, high = np.int16(nodes[node, LOW]), np.int16(nodes[node, HIGH])
                    for i in range(len(out)):
                        moved = here[i] & np.uint8(column[i] >= low) & np.uint8(column[i] <= high)
                        there[i] = moved
                        here[i] ^= moved
                    path[top] = root + nodes[node, CHILD]
                    path[top + 1] = path[top] + 1
                    top += 1
                else:
                    value = values[node]
                    if value:
                        for i in range(len(out)):
                            out[i] += value * np.float32(here[i])
                    top -= 1
    return sums
