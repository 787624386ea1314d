"""Turns a page's expected text into a label for each of its blocks."""

from collections import Counter, defaultdict

from wcxb import words

_PHRASE = 4


def label_blocks(texts: list[str], expected: str) -> list[float]:
    """The share of each block that is in the expected text. Text expected once is credited to one block only."""
    wanted = words(expected)
    blocks = [words(text) for text in texts]
    places: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for length in range(1, _PHRASE + 1):
        for start in range(len(wanted) - length + 1):
            places[tuple(wanted[start : start + length])].append(start)

    alone = [_claim(block, places, [False] * len(wanted)) for block in blocks]
    support = [_support(blocks, alone, index) for index in range(len(blocks))]
    taken = [False] * len(wanted)
    labels = [0.0] * len(blocks)
    # Long blocks match without doubt, so they go first; among equals, the one in the best company.
    for index in sorted(range(len(blocks)), key=lambda i: -(min(len(blocks[i]), 12) * alone[i] + 6 * support[i])):
        labels[index] = _claim(blocks[index], places, taken) if blocks[index] else support[index]

    # Cells and items that the expected text spaces or orders differently match only word by word.
    left = Counter(word for word, is_taken in zip(wanted, taken, strict=True) if not is_taken)
    for index, block in enumerate(blocks):
        if block and labels[index] < 0.9 and (labels[index] > 0.3 or support[index] > 0.5):
            found = Counter(block) & left
            if labels[index] + found.total() / len(block) > 0.7:
                labels[index] = min(1.0, labels[index] + found.total() / len(block))
                left -= found
    return labels


def _claim(block: list[str], places: dict[tuple[str, ...], list[int]], taken: list[bool]) -> float:
    length = min(len(block), _PHRASE)
    claimed: dict[int, int] = {}
    for start in range(len(block) - length + 1 if block else 0):
        free = [
            place
            for place in places.get(tuple(block[start : start + length]), ())[:200]
            if all(not taken[place + n] or claimed.get(start + n) == place + n for n in range(length))
        ]
        if free:
            place = claimed[start] if claimed.get(start) in free else free[0]
            for n in range(length):
                if start + n not in claimed:
                    claimed[start + n] = place + n
                    taken[place + n] = True
    share = len(claimed) / max(len(block), 1)
    if share < 0.3:  # A phrase in common is chance.
        for place in claimed.values():
            taken[place] = False
    return share


def _support(blocks: list[list[str]], alone: list[float], index: int) -> float:
    near = [i for i in range(max(index - 4, 0), min(index + 5, len(blocks))) if i != index]
    weights = [min(len(blocks[i]), 12) for i in near]
    return sum(alone[i] * weight for i, weight in zip(near, weights, strict=True)) / max(sum(weights), 1)
