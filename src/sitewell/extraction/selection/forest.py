"""Boosted decision trees, run on all the blocks of a page at once.

A feature is a column with one byte for each block, read as one long integer, so a single addition compares every
block with a threshold. The trees are oblivious: each level asks one question, and the answers spell the leaf's number.
"""

import math
import zlib
from collections.abc import Sequence
from itertools import accumulate, repeat
from typing import NamedTuple

TOP = 127  # The largest value of a feature. Each byte's eighth bit is left free for the comparison.
DEPTH = 7
MOST_TREES = 256  # So that a block's leaves add up to less than Adler-32's modulus.


class Tree(NamedTuple):
    questions: Sequence[Sequence[int]]  # For each level: is this column above this threshold?
    leaves: bytes  # 256 values. The first answer is bit 1 of a leaf's number, and the last is bit 7.


class Forest(NamedTuple):
    trees: Sequence[Tree]
    scale: float
    bias: float
    width: int  # The number of columns that it was trained on.

    def chances(self, columns: Sequence[bytes]) -> list[float]:
        count = len(columns[0])
        ones = int.from_bytes(b"\1" * count)
        eighth_bits = ones << 7
        lifts = list(accumulate(repeat(ones, TOP), initial=0))[::-1]  # Each takes what is above a threshold past TOP.
        numbers = list(map(int.from_bytes, columns))
        reached = []
        for questions, leaves in self.trees:
            answers = 0
            for column, threshold in questions:
                answers = answers >> 1 | (numbers[column] + lifts[threshold]) & eighth_bits
            reached.append(answers.to_bytes(count).translate(leaves))
        votes = b"".join(reached)
        # The low half of an Adler-32 checksum is the sum of the bytes, and far quicker than `sum`.
        totals = [zlib.adler32(votes[block::count], 0) & 0xFFFF for block in range(count)]
        scale, bias = self.scale, self.bias
        return [0.5 + math.tanh((total * scale + bias) / 2) / 2 for total in totals]
