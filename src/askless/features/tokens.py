"""The tokeniser: UTF-8 bytes in, hashed word counts out.

`scan` turns one document into a run of 64-bit tokens, and `count_documents` counts them in hash buckets. Stored models
depend on these hashes, so any change to them needs a new model format version.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from askless.compiled import kernel, mix
from askless.features.alphabet import CODE_POINTS, GAP, KIND_SHIFT, LETTER, MARK, SHORT_POINTS, SYMBOL, UNSPACED

SLOW = uint64(1)
"""In the table of shortcuts: not a plain letter or gap, so look it up in the alphabet."""

LONG_NUMBER = 3
"""A run of this many digits or more also gives a token for its length, which phone numbers or years have in common."""

MOST_TOKENS_A_BYTE = 5
"""Reached by no text: the densest character is three bytes that spell out six kana."""

Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]
Table = NDArray[np.uint32]
State = tuple[uint64, uint64, uint64, uint64, uint64]
"""The count of tokens, the word so far and its start, and the length and start of the latest run of digits."""

_LINES = 256 + SHORT_POINTS


@kernel()
def _is_digit(piece: uint64) -> bool:
    return bool(piece - uint64(LETTER << KIND_SHIFT | 48) < uint64(10))


@kernel()
def shortcuts(starts: Table, pieces: Table) -> Hashes:
    """For each byte, then for each two-byte character: the hash of a plain letter, 0 for a gap, or `SLOW`.

    Two more runs of `_LINES` follow, with masks: all ones for a letter or digit, and all ones for a digit.
    """
    table = np.full((3, _LINES), SLOW)
    for point in range(SHORT_POINTS):
        piece, line = uint64(pieces[starts[point]]), table[:, point if point < 128 else 256 + point]
        kind = piece >> uint64(KIND_SHIFT)
        if kind in (LETTER, GAP) and not pieces[starts[point] + 1]:
            line[1], line[2] = uint64(0) - uint64(kind == LETTER), uint64(0) - uint64(_is_digit(piece))
            line[0] = mix(piece) & line[1]
    return table.ravel()


@kernel()
def _extend(token: uint64, following: uint64) -> uint64:
    return ((token << uint64(7)) | (token >> uint64(57))) + following


@kernel()
def _decode(text: Bytes, at: uint64, end: uint64) -> tuple[uint64, uint64]:
    """The code point that starts at `at`, and where the next one starts."""
    point = uint64(text[at])
    size = 1 + (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0)
    after = min(at + uint64(size), end)
    if size > 1:
        point &= uint64(0x7F >> size)
        for following in range(at + uint64(1), after):
            point = (point << uint64(6)) | (uint64(text[following]) & uint64(0x3F))
    return min(point, uint64(CODE_POINTS - 1)), after


@kernel()
def _emit(
    token: uint64, start: uint64, stop: uint64, count: uint64, tokens: Hashes, spans: NDArray[np.uint64] | None
) -> uint64:
    """Append a token unless it is 0. It is written either way, since a branch here could not be predicted."""
    tokens[count] = token
    if spans is not None:
        spans[count, 0], spans[count, 1] = start, stop
    return count + uint64(token != 0)


@kernel()
def _emit_length(
    digits: uint64, start: uint64, stop: uint64, count: uint64, tokens: Hashes, spans: NDArray[np.uint64] | None
) -> uint64:
    """The token for a long run of digits, in place of the one for the run as it was a digit ago."""
    return _emit(mix(digits), start, stop, count - uint64(digits > LONG_NUMBER), tokens, spans)


@kernel(lean=True)
def _step(
    state: State,
    table: Hashes,
    line: uint64,
    at: uint64,
    after: uint64,
    tokens: Hashes,
    spans: NDArray[np.uint64] | None,
) -> State:
    """Take in a character that has a shortcut."""
    count, word, word_start, digits, digits_start = state
    letter, inside, digit = table[line], table[line + uint64(_LINES)], table[line + uint64(2 * _LINES)]
    count = _emit(word & ~inside, word_start, at, count, tokens, spans)
    word, word_start = _extend(word, letter) & inside, word_start if word else at
    digits, digits_start = (digits + uint64(1)) & digit, digits_start if digits else at
    if digits >= LONG_NUMBER:
        count = _emit_length(digits, digits_start, after, count, tokens, spans)
    return count, word, word_start, digits, digits_start


@kernel()
def scan(
    text: Bytes,
    at: uint64,
    end: uint64,
    table: Hashes,
    starts: Table,
    pieces: Table,
    tokens: Hashes,
    spans: NDArray[np.uint64] | None,
) -> int:
    """Write the tokens of `text[at:end]`, and if asked their byte spans. Returns how many there are.

    On meeting a code point that the alphabet has not described yet, returns its negative instead.
    """
    zero, one = uint64(0), uint64(1)
    count, word, word_start = zero, zero, at
    # In a script without spaces: the character being read, with its marks, and the one before it.
    sign, sign_start, previous, previous_start = zero, at, zero, at
    digits, digits_start = zero, at
    while True:
        state = count, word, word_start, digits, digits_start
        while sign == 0:
            while at < end and table[text[at]] != SLOW:
                state, at = _step(state, table, uint64(text[at]), at, at + one, tokens, spans), at + one
            if at + one >= end or text[at] >> 5 != 0b110:
                break
            line = (uint64(text[at] & 0x1F) << uint64(6) | uint64(text[at + one] & 0x3F)) + uint64(256)
            if table[line] == SLOW:
                break
            state, at = _step(state, table, line, at, at + uint64(2), tokens, spans), at + uint64(2)
        count, word, word_start, digits, digits_start = state
        # The end of the document reads as one more space.
        point, after = _decode(text, at, end) if at < end else (uint64(32), end)
        position = uint64(starts[point])
        if position == 0:
            return -int(np.int64(point))
        while pieces[position]:
            piece = uint64(pieces[position])
            position += one
            kind, letter = piece >> uint64(KIND_SHIFT), mix(piece)
            digits, digits_start = digits + one if _is_digit(piece) else zero, digits_start if digits else at
            if kind == MARK:
                # Added without a shift, so that the order of two accents on one letter makes no difference.
                sign += letter if sign else zero
                word += letter if word else zero
                continue
            if sign:
                count = _emit(sign, sign_start, at, count, tokens, spans)
                count = _emit(_extend(previous, sign) if previous else zero, previous_start, at, count, tokens, spans)
            previous, previous_start = sign if kind == UNSPACED else zero, sign_start
            sign, sign_start = letter if kind == UNSPACED else zero, at
            if kind == LETTER:
                word_start = word_start if word else at
                word = _extend(word, letter)
                if digits >= LONG_NUMBER:
                    count = _emit_length(digits, digits_start, after, count, tokens, spans)
                continue
            count = _emit(word, word_start, at, count, tokens, spans)
            word, word_start = zero, after
            if kind == SYMBOL:
                count = _emit(letter, at, after, count, tokens, spans)
        if at == end:
            return int(np.int64(count))
        at = after


@kernel()
def bucket(token: Any, bits: int) -> Any:
    """Of one token, or of an array of them."""
    return (token * uint64(0x9E3779B97F4A7C15)) >> uint64(64 - bits)


@kernel()
def count_documents(
    text: Bytes,
    offsets: NDArray[np.int64],
    table: Hashes,
    starts: Table,
    pieces: Table,
    bits: int,
) -> tuple[int, NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]:
    """Each document's distinct buckets and their counts, in order of first use, as CSR parts.

    The first result is 0, or a code point that the alphabet must describe before this can succeed.
    """
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    tokens = np.empty(MOST_TOKENS_A_BYTE * longest + 4, np.uint64)
    # An open-addressed table, of which each document uses, and then clears, only as much as it needs.
    keys = np.zeros(0, np.uint32)
    tallies = np.zeros(0, np.uint32)
    counts = np.empty(len(text) // 6 + 64, np.float32)
    buckets = np.empty(len(counts), np.int32)
    rows = np.zeros(len(offsets), np.int64)
    used = uint64(0)
    for row in range(len(offsets) - 1):
        found = scan(text, uint64(offsets[row]), uint64(offsets[row + 1]), table, starts, pieces, tokens, None)
        if found < 0:
            return -found, counts, buckets, rows
        size = 4096
        while size < min(8 * found, 2 << bits):
            size *= 2
        if size > len(keys):
            keys, tallies = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
        if used + uint64(found) > len(counts):
            full, room = (counts, buckets), 2 * len(counts) + found
            counts, buckets = np.empty(room, np.float32), np.empty(room, np.int32)
            for i in range(used):
                counts[i], buckets[i] = full[0][i], full[1][i]
        distinct = _tally(tokens[:found], bits, keys[:size], tallies)
        for i in range(distinct):
            slot = tokens[i]
            buckets[used], counts[used] = keys[slot] - 1, tallies[slot]
            keys[slot], tallies[slot] = 0, 0
            used += uint64(1)
        rows[row + 1] = used
    return 0, counts[:used], buckets[:used], rows


@kernel()
def _tally(tokens: Hashes, bits: int, keys: Table, tallies: Table) -> uint64:
    """Count tokens by bucket. Returns how many slots were taken, having listed them over the first tokens."""
    mask, distinct = uint64(len(keys) - 1), uint64(0)
    for token in tokens:
        key = bucket(token, bits) + uint64(1)
        slot = key & mask
        # The product is 0 when the slot is free or already ours: one branch, and one that is nearly always the same.
        while uint64(keys[slot]) * (uint64(keys[slot]) ^ key):
            slot = (slot + uint64(1)) & mask
        tokens[distinct] = slot
        distinct += uint64(keys[slot] == 0)
        keys[slot] = key
        tallies[slot] += 1
    return distinct
